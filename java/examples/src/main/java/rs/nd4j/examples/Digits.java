package rs.nd4j.examples;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** Images of handwritten digits, 8x8 each, and a network that can learn them. */
public final class Digits {
    /** The examples in a training batch. */
    public static final int BATCH = 32;

    private static final int SIDE = 8;
    private static final int PIXELS = SIDE * SIDE;
    private static final int DARKEST = 16;
    private static final int CLASSES = 10;
    private static final int HOLD_BACK_EVERY = 5;

    private Digits() {}

    /** Four fifths of the images. */
    public static List<DataSet> trainingBatches() {
        return select(false).batchBy(BATCH);
    }

    /** Tests a network on the images that training does not see. */
    public static Evaluation evaluate(MultiLayerNetwork network) {
        DataSet heldBack = select(true);
        Evaluation evaluation = new Evaluation(CLASSES);
        evaluation.eval(heldBack.getLabels(), network.output(heldBack.getFeatures()));
        return evaluation;
    }

    /** Prints the result of {@link #evaluate}. */
    public static void printAccuracy(MultiLayerNetwork network) {
        Evaluation evaluation = evaluate(network);
        System.out.printf(
                Locale.ROOT,
                "Accuracy on %d unseen digits: %.1f%%%n",
                evaluation.getNumRowCounter(),
                100 * evaluation.accuracy());
    }

    /** An untrained convolutional network, the same each time. */
    public static MultiLayerNetwork network() {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(7)
                .activation(Activation.RELU)
                .weightInit(WeightInit.RELU)
                .updater(new Adam(0.003))
                .list()
                .layer(new ConvolutionLayer.Builder(3, 3).nOut(24).build())
                .layer(new SubsamplingLayer.Builder()
                        .kernelSize(2, 2)
                        .stride(2, 2)
                        .build())
                .layer(new DenseLayer.Builder().nOut(64).build())
                .layer(new OutputLayer.Builder()
                        .nOut(CLASSES)
                        .activation(Activation.SOFTMAX)
                        .build())
                .setInputType(InputType.convolutionalFlat(SIDE, SIDE, 1))
                .build());
        network.init();
        return network;
    }

    private static DataSet select(boolean heldBack) {
        int[][] rows = readRows();
        int[][] chosen = IntStream.range(0, rows.length)
                .filter(row -> (row % HOLD_BACK_EVERY == 0) == heldBack)
                .mapToObj(row -> rows[row])
                .toArray(int[][]::new);
        INDArray pixels = Nd4j.zeros(chosen.length, PIXELS);
        INDArray labels = Nd4j.zeros(chosen.length, CLASSES);
        for (int row = 0; row < chosen.length; row++) {
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                pixels.putScalar(row, pixel, chosen[row][pixel]);
            }
            labels.putScalar(row, chosen[row][PIXELS], 1);
        }
        return new DataSet(pixels.divi(DARKEST), labels);
    }

    /** Each row is the pixels and then the label; digits.md gives the source. */
    private static int[][] readRows() {
        try (BufferedReader reader = new BufferedReader(
                new InputStreamReader(Digits.class.getResourceAsStream("digits.csv"), StandardCharsets.UTF_8))) {
            return reader.lines()
                    .map(line -> Arrays.stream(line.split(","))
                            .mapToInt(Integer::parseInt)
                            .toArray())
                    .toArray(int[][]::new);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
