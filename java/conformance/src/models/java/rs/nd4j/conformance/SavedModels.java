package rs.nd4j.conformance;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/**
 * Shows that models travel between backends. {@code save FOLDER} stores some with an input and their output for it, and
 * {@code open FOLDER}, on the other backend, requires the same output.
 */
final class SavedModels {
    private static final int BATCH = 3;
    private static final String[] NAMES = {"convolutional", "recurrent", "graph"};

    private final File folder;

    private SavedModels(File folder) {
        this.folder = folder;
    }

    public static void main(String[] args) throws IOException {
        SavedModels models = new SavedModels(new File(args[1]));
        if (args[0].equals("save")) {
            models.saveAll();
            System.exit(0);
        }
        int failed = 0;
        for (String name : NAMES) {
            failed += models.opensAlike(name) ? 0 : 1;
        }
        System.out.println("conformance: " + (NAMES.length - failed) + " passed, " + failed + " failed");
        System.exit(failed == 0 ? 0 : 1);
    }

    private void saveAll() throws IOException {
        Nd4j.getRandom().setSeed(1);
        saveNetwork(
                "convolutional",
                InputType.convolutional(6, 6, 2),
                new ConvolutionLayer.Builder(3, 3).nOut(4).build(),
                new BatchNormalization(),
                new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build(),
                new OutputLayer.Builder().nOut(BATCH).build());
        saveNetwork(
                "recurrent",
                InputType.recurrent(2, 5),
                new LSTM.Builder().nOut(4).build(),
                new GlobalPoolingLayer(),
                new OutputLayer.Builder().nOut(BATCH).build());
        saveGraph();
    }

    private void saveNetwork(String name, InputType type, Layer... layers) throws IOException {
        MultiLayerNetwork net = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new Adam(0.05))
                .list(layers)
                .setInputType(type)
                .build());
        net.init();
        long[] shape = type.getShape(true);
        shape[0] = BATCH;
        INDArray input = Nd4j.randn(DataType.FLOAT, shape);
        for (int step = 0; step < 5; step++) {
            net.fit(input, Nd4j.eye(BATCH));
        }
        net.save(file(name, "model"), true);
        saveExample(name, input, net.output(input));
    }

    /** Has named ops, which the file identifies by hash, and numbered ones. */
    private void saveGraph() throws IOException {
        SameDiff graph = SameDiff.create();
        SDVariable weights = graph.var("weights", Nd4j.randn(DataType.FLOAT, 4, 5));
        SDVariable hidden = graph.math()
                .tanh(graph.placeHolder("input", DataType.FLOAT, -1, 4).mmul(weights));
        graph.nn().softmax("output", hidden.sub(hidden.mean(true, 0)).mul(3), 1);
        graph.save(file("graph", "model"), false);
        INDArray input = Nd4j.randn(DataType.FLOAT, BATCH, 4);
        saveExample("graph", input, graph.outputSingle(Map.of("input", input), "output"));
    }

    private void saveExample(String name, INDArray input, INDArray output) throws IOException {
        Nd4j.saveBinary(input, file(name, "input"));
        Nd4j.saveBinary(output, file(name, "output"));
    }

    private boolean opensAlike(String name) throws IOException {
        INDArray input = Nd4j.readBinary(file(name, "input"));
        INDArray expected = Nd4j.readBinary(file(name, "output"));
        INDArray actual = name.equals("graph")
                ? SameDiff.load(file(name, "model"), false).outputSingle(Map.of("input", input), "output")
                : MultiLayerNetwork.load(file(name, "model"), true).output(input);
        boolean alike = expected.equalsWithEps(actual, 1e-5);
        if (!alike) {
            System.out.println("FAIL " + name + ": saved with " + expected + ", opened with " + actual);
        }
        return alike;
    }

    private File file(String name, String part) {
        return new File(folder, name + "." + part);
    }
}
