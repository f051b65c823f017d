package rs.nd4j.examples;

import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** A transformer of one block in SameDiff, which learns to write a sequence of digits backwards. */
public final class Transformer {
    private static final int SYMBOLS = 10;
    private static final int LENGTH = 8;
    private static final int WIDTH = 32;
    private static final int BATCH = 32;
    private static final double KEPT = 0.9;

    private final SameDiff graph = SameDiff.create();
    private final Random sequences = new Random(1);

    /** Untrained, and the same each time. */
    public Transformer() {
        Nd4j.getRandom().setSeed(1);
        SDVariable tokens = graph.placeHolder("tokens", DataType.INT32, -1, LENGTH);
        SDVariable targets = graph.placeHolder("targets", DataType.INT32, -1, LENGTH);
        SDVariable embedded =
                graph.gather(weights("symbols", SYMBOLS, WIDTH), tokens, 0).add(weights("positions", LENGTH, WIDTH));

        logits(embedded, false).argmax("predictions", -1);
        graph.setLossVariables(graph.loss
                .sparseSoftmaxCrossEntropy(logits(embedded, true), targets)
                .mean("loss"));
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(new Adam(0.01))
                .dataSetFeatureMapping("tokens")
                .dataSetLabelMapping("targets")
                .build());
    }

    /** Takes one step on each of so many new batches. */
    public void train(int steps) {
        for (int step = 0; step < steps; step++) {
            graph.fit(batch(BATCH));
        }
    }

    /** The share of the digits that it gets right in new sequences. */
    public double accuracy() {
        DataSet unseen = batch(8 * BATCH);
        INDArray predictions = graph.outputSingle(Map.of("tokens", unseen.getFeatures()), "predictions");
        INDArray right = predictions.castTo(DataType.INT32).eq(unseen.getLabels());
        return right.castTo(DataType.DOUBLE).meanNumber().doubleValue();
    }

    static void show() {
        Transformer transformer = new Transformer();
        for (int steps = 25; steps <= 100; steps += 25) {
            transformer.train(25);
            System.out.printf(Locale.ROOT, "  %3d steps: %.1f%% right%n", steps, 100 * transformer.accuracy());
        }
    }

    /** Training and prediction are two paths over the same weights, as SameDiff's dropout is always on. */
    private SDVariable logits(SDVariable embedded, boolean training) {
        SDVariable attended = normalized("attention", embedded.add(dropout(attention(embedded), training)));
        SDVariable hidden = graph.nn.relu(attended.mmul(weights("up", WIDTH, 2 * WIDTH)), 0);
        SDVariable fedForward = dropout(hidden.mmul(weights("down", 2 * WIDTH, WIDTH)), training);
        return normalized("output", attended.add(fedForward)).mmul(weights("classes", WIDTH, SYMBOLS));
    }

    private SDVariable attention(SDVariable x) {
        SDVariable queries = x.mmul(weights("queries", WIDTH, WIDTH));
        SDVariable keys = x.mmul(weights("keys", WIDTH, WIDTH));
        SDVariable scores = graph.mmul(queries, keys, false, true, false).div(Math.sqrt(WIDTH));
        return graph.nn.softmax(scores, -1).mmul(x.mmul(weights("values", WIDTH, WIDTH)));
    }

    private SDVariable dropout(SDVariable x, boolean training) {
        return training ? graph.nn.dropoutInverted(x, KEPT) : x;
    }

    private SDVariable normalized(String name, SDVariable x) {
        SDVariable gain = variable(name + "Gain", Nd4j.ones(DataType.FLOAT, WIDTH));
        SDVariable bias = variable(name + "Bias", Nd4j.zeros(DataType.FLOAT, WIDTH));
        return graph.nn.layerNorm(x, gain, bias, false, -1);
    }

    private SDVariable weights(String name, int rows, int columns) {
        return variable(name, Nd4j.randn(DataType.FLOAT, rows, columns).divi(Math.sqrt(rows)));
    }

    private SDVariable variable(String name, INDArray initial) {
        return graph.hasVariable(name) ? graph.getVariable(name) : graph.var(name, initial);
    }

    private DataSet batch(int size) {
        int[][] tokens = new int[size][LENGTH];
        int[][] reversed = new int[size][LENGTH];
        for (int row = 0; row < size; row++) {
            for (int place = 0; place < LENGTH; place++) {
                tokens[row][place] = sequences.nextInt(SYMBOLS);
                reversed[row][LENGTH - 1 - place] = tokens[row][place];
            }
        }
        return new DataSet(Nd4j.createFromArray(tokens), Nd4j.createFromArray(reversed));
    }
}
