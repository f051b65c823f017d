package rs.nd4j.tests.gradient;

import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMBlock;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMActivations;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMConfiguration;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDirectionMode;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig.LSTMLayerConfigBuilder;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.RnnDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.GRUWeights;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMWeights;

/** Sequences have as many steps as examples and features, so that one shape serves every format. */
final class RecurrentCases {
    private static final int SIZE = 3;
    private static final int UNITS = 2;

    private RecurrentCases() {}

    static void addTo(Cases cases) {
        grus(cases);
        blocks(cases);
        layers(cases);
    }

    private static void grus(Cases cases) {
        cases.add(
                "gru",
                s -> s.sd.rnn.gru(
                        sequence(s), state(s), s.any(SIZE, 3 * UNITS), s.any(UNITS, 3 * UNITS), s.any(3 * UNITS)));
        cases.add("gruCell", s -> s.all(gruCell(s)));
        cases.add("gruCell by its new state", s -> gruCell(s)[3]);
    }

    private static void blocks(Cases cases) {
        cases.add("lstmCell", s -> s.all(lstmCell(s, blockOptions(RnnDataFormat.TNS))));
        cases.add(
                "lstmCell without peepholes by its output",
                s -> lstmCell(s, LSTMConfiguration.builder().build())[6]);
        for (RnnDataFormat format : RnnDataFormat.values()) {
            // The constructor exchanges its first two inputs.
            cases.add(
                    "lstmBlock " + format,
                    s -> s.all(new LSTMBlock(
                                    s.sd,
                                    sequence(s),
                                    s.integer(SIZE),
                                    state(s),
                                    state(s),
                                    blockWeights(s),
                                    blockOptions(format))
                            .outputVariables()));
        }
    }

    private static void layers(Cases cases) {
        for (LSTMDirectionMode direction : LSTMDirectionMode.values()) {
            // Each format comes up, and the last one with the only direction that it allows.
            LSTMDataFormat format = direction == LSTMDirectionMode.BIDIR_EXTRA_DIM
                    ? LSTMDataFormat.T2NS
                    : LSTMDataFormat.values()[direction.ordinal() % 3];
            cases.add(
                    "lstmLayer " + direction + " " + format,
                    s -> s.all(fullLayer(
                            s, options -> options.directionMode(direction).lstmdataformat(format))));
        }
        cases.add("lstmLayer with a clip", s -> s.all(fullLayer(s, options -> options.cellClip(0.5))));
        cases.add(
                "lstmLayer with piecewise activations",
                s -> s.all(fullLayer(
                        s,
                        options -> options.gateAct(LSTMActivations.HARD_SIGMOID).cellAct(LSTMActivations.RELU))));
        cases.add(
                "lstmLayer with soft activations",
                s -> s.all(fullLayer(
                        s, options -> options.cellAct(LSTMActivations.SOFTSIGN).outAct(LSTMActivations.SOFTPLUS))));
        cases.add("lstmLayer by its last output", s -> fullLayer(s, options -> options)[1]);
        cases.add("lstmLayer by the last of two outputs", s -> fullLayer(s, options -> options.retLastH(false))[1]);
        cases.add(
                "lstmLayer that returns only states",
                s -> s.all(fullLayer(s, options -> options.retFullSequence(false))));
        cases.add(
                "lstmLayer without options",
                s -> s.sd.rnn
                        .lstmLayer(
                                sequence(s),
                                plainWeights(s),
                                LSTMLayerConfig.builder().build())[0]);
        cases.add(
                "lstmLayer from a cell state to a cell state",
                s -> s.sd.rnn
                        .lstmLayer(
                                sequence(s),
                                state(s),
                                null,
                                null,
                                plainWeights(s),
                                LSTMLayerConfig.builder()
                                        .retFullSequence(false)
                                        .retLastC(true)
                                        .build())[0]);
    }

    private static SDVariable sequence(Sample s) {
        return s.any(SIZE, SIZE, SIZE);
    }

    private static SDVariable state(Sample s) {
        return s.any(SIZE, UNITS);
    }

    private static SDVariable[] gruCell(Sample s) {
        GRUWeights weights = GRUWeights.builder()
                .ruWeight(s.any(SIZE + UNITS, 2 * UNITS))
                .cWeight(s.any(SIZE + UNITS, UNITS))
                .ruBias(s.any(2 * UNITS))
                .cBias(s.any(UNITS))
                .build();
        return s.sd.rnn.gruCell(s.any(SIZE, SIZE), state(s), weights);
    }

    private static SDVariable[] lstmCell(Sample s, LSTMConfiguration options) {
        return s.sd.rnn.lstmCell(s.any(SIZE, SIZE), state(s), state(s), blockWeights(s), options);
    }

    private static LSTMWeights blockWeights(Sample s) {
        return LSTMWeights.builder()
                .weights(s.any(SIZE + UNITS, 4 * UNITS))
                .inputPeepholeWeights(s.any(UNITS))
                .forgetPeepholeWeights(s.any(UNITS))
                .outputPeepholeWeights(s.any(UNITS))
                .bias(s.any(4 * UNITS))
                .build();
    }

    private static LSTMConfiguration blockOptions(RnnDataFormat format) {
        return LSTMConfiguration.builder()
                .peepHole(true)
                .forgetBias(0.5)
                .clippingCellValue(0.75)
                .dataFormat(format)
                .build();
    }

    private static LSTMLayerWeights plainWeights(Sample s) {
        return LSTMLayerWeights.builder()
                .weights(s.any(SIZE, 4 * UNITS))
                .rWeights(s.any(UNITS, 4 * UNITS))
                .build();
    }

    /** A layer with every optional input, and with every output unless the options are changed. */
    private static SDVariable[] fullLayer(Sample s, UnaryOperator<LSTMLayerConfigBuilder> change) {
        LSTMLayerConfig options = change.apply(
                        LSTMLayerConfig.builder().retLastH(true).retLastC(true))
                .build();
        LSTMDirectionMode direction = options.getDirectionMode();
        LSTMLayerWeights weights = LSTMLayerWeights.builder()
                .weights(forEach(direction, s, SIZE, 4 * UNITS))
                .rWeights(forEach(direction, s, UNITS, 4 * UNITS))
                .bias(forEach(direction, s, 4 * UNITS))
                .peepholeWeights(forEach(direction, s, 3 * UNITS))
                .build();
        SDVariable cell = forEach(direction, s, SIZE, UNITS);
        SDVariable hidden = forEach(direction, s, SIZE, UNITS);
        return s.sd.rnn.lstmLayer(sequence(s), cell, hidden, s.ints(2, 0, SIZE), weights, options);
    }

    /** A variable with a first axis for the directions, if there are two. */
    private static SDVariable forEach(LSTMDirectionMode direction, Sample s, long... shape) {
        boolean single = direction == LSTMDirectionMode.FWD || direction == LSTMDirectionMode.BWD;
        return s.any(
                single
                        ? shape
                        : LongStream.concat(LongStream.of(2), LongStream.of(shape))
                                .toArray());
    }
}
