package rs.nd4j.tests.gradient;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;

/**
 * Holds one graph's gradients to central differences. The loss is a sum of the result with random weights, so that a
 * rule that mishandles the incoming gradient fails. Each way to a gradient starts from a graph that has never run.
 */
final class GradientCheck {
    private static final String WEIGHTS = "weights";
    private static final String LOSS = "loss";

    /** Random ops draw the same in every run. */
    private static final long STREAM = 11;

    private final Function<Sample, SDVariable> graph;
    private final long seed;
    private final List<String> variables;
    private final Map<String, INDArray> start = new HashMap<>();
    private final Map<String, INDArray> placeholders;

    /** Some resizes give FLOAT whatever their input, and need a longer step. */
    private final boolean isSingle;

    GradientCheck(Function<Sample, SDVariable> graph, long seed) {
        this.graph = graph;
        this.seed = seed;
        Sample sample = new Sample(seed);
        SDVariable result = graph.apply(sample);
        variables = sample.variables;
        variables.forEach(
                name -> start.put(name, sample.sd.getArrForVarName(name).dup()));
        INDArray values = result.eval();
        isSingle = values.dataType() != DataType.DOUBLE;
        placeholders = Map.of(WEIGHTS, sample.values(values.shape()));
    }

    void run() throws IOException {
        SameDiff fresh = build();
        Map<String, INDArray> gradients = gradients(fresh);
        compareWithDifferences(gradients);
        assertSame(gradients, gradients(fresh), "on a second run");

        SameDiff loaded = reloaded(build());
        assertSame(gradients, gradients(loaded), "after saving and loading");
        assertEquals(loss(build()), loss(loaded), 1e-12, "the loss after saving and loading");

        assertSame(gradients, stepsOfFit(), "in fit");
    }

    SameDiff build() {
        Sample sample = new Sample(seed);
        SDVariable result = graph.apply(sample).castTo(DataType.DOUBLE);
        SDVariable weights = sample.sd.placeHolder(
                WEIGHTS, DataType.DOUBLE, placeholders.get(WEIGHTS).shape());
        sample.sd.setLossVariables(result.mul(weights).sum(LOSS));
        return sample.sd;
    }

    private void compareWithDifferences(Map<String, INDArray> gradients) {
        SameDiff sd = build();
        Sample directions = new Sample(~seed);
        double step = isSingle ? 1e-3 : 1e-6;
        for (String name : variables) {
            assertArrayEquals(start.get(name).shape(), gradients.get(name).shape(), name + "'s gradient's shape");
            assertEquals(DataType.DOUBLE, gradients.get(name).dataType());
            for (int trial = 0; trial < 2; trial++) {
                INDArray direction = directions.values(start.get(name).shape());
                double expected =
                        (lossAt(sd, name, direction.mul(step)) - lossAt(sd, name, direction.mul(-step))) / (2 * step);
                double actual = gradients.get(name).mul(direction).sumNumber().doubleValue();
                assertEquals(expected, actual, (isSingle ? 1e-2 : 1e-6) * (1 + Math.abs(expected)), name);
            }
        }
    }

    private double lossAt(SameDiff sd, String moved, INDArray move) {
        start.forEach((name, values) -> sd.getArrForVarName(name).assign(values));
        sd.getArrForVarName(moved).addi(move);
        return loss(sd);
    }

    private double loss(SameDiff sd) {
        Nd4j.getRandom().setSeed(STREAM);
        return sd.outputSingle(placeholders, LOSS).getDouble(0);
    }

    private Map<String, INDArray> gradients(SameDiff sd) {
        Nd4j.getRandom().setSeed(STREAM);
        return sd.calculateGradients(placeholders, variables);
    }

    /** Plain descent at the rate 1 takes each gradient off its variable. */
    private Map<String, INDArray> stepsOfFit() {
        SameDiff sd = build();
        sd.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(1))
                .dataSetFeatureMapping(WEIGHTS)
                .markLabelsUnused()
                .build());
        Nd4j.getRandom().setSeed(STREAM);
        sd.fit(new MultiDataSet(new INDArray[] {placeholders.get(WEIGHTS)}, null));
        Map<String, INDArray> steps = new HashMap<>();
        start.forEach((name, values) -> steps.put(name, values.sub(sd.getArrForVarName(name))));
        return steps;
    }

    private void assertSame(Map<String, INDArray> expected, Map<String, INDArray> actual, String when) {
        for (String name : variables) {
            assertArrayEquals(flat(expected.get(name)), flat(actual.get(name)), 1e-9, name + " " + when);
        }
    }

    private static double[] flat(INDArray array) {
        return array.dup('c').data().asDouble();
    }

    private static SameDiff reloaded(SameDiff sd) throws IOException {
        return SameDiff.fromFlatBuffers(sd.asFlatBuffers(false));
    }
}
