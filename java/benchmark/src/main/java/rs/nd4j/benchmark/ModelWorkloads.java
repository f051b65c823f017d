package rs.nd4j.benchmark;

import java.util.List;
import java.util.function.Supplier;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** Whole steps of DL4J networks, with its default workspaces. */
final class ModelWorkloads {
    private static final int DIGITS = 10;
    private static final int SIDE = 28;

    private ModelWorkloads() {}

    static List<Workload> all() {
        return List.of(
                new Workload(
                        "model/mlp-fit", data -> fit(mlp(data), data.floats(64, SIDE * SIDE), data.oneHot(64, DIGITS))),
                new Workload("model/lenet-fit", ModelWorkloads::fitLeNet),
                new Workload("model/lstm-fit", ModelWorkloads::fitLstm),
                new Workload("model/mlp-predict-one", data -> predict(mlp(data), data.floats(1, SIDE * SIDE))),
                new Workload("model/lenet-predict", ModelWorkloads::predictWithLeNet));
    }

    static Supplier<INDArray> fitLeNet(Data data) {
        return fit(leNet(data), data.floats(64, 1, SIDE, SIDE), data.oneHot(64, DIGITS));
    }

    static Supplier<INDArray> predictWithLeNet(Data data) {
        return predict(leNet(data), data.floats(32, 1, SIDE, SIDE));
    }

    private static Supplier<INDArray> fitLstm(Data data) {
        MultiLayerNetwork network = network(
                data,
                InputType.recurrent(64),
                new LSTM.Builder().nOut(200).activation(Activation.TANH).build(),
                new RnnOutputLayer.Builder()
                        .nOut(64)
                        .activation(Activation.SOFTMAX)
                        .build());
        INDArray labels = data.oneHot(32 * 30, 64).reshape(32, 30, 64);
        return fit(network, data.floats(32, 64, 30), labels.permute(0, 2, 1).dup());
    }

    private static Supplier<INDArray> fit(MultiLayerNetwork network, INDArray features, INDArray labels) {
        return () -> {
            network.fit(features, labels);
            return Nd4j.scalar(network.score());
        };
    }

    private static Supplier<INDArray> predict(MultiLayerNetwork network, INDArray features) {
        return () -> network.output(features);
    }

    private static MultiLayerNetwork mlp(Data data) {
        return network(data, InputType.feedForward(SIDE * SIDE), dense(256), dense(128), classifier());
    }

    private static MultiLayerNetwork leNet(Data data) {
        Layer normalisation = new BatchNormalization.Builder().build();
        Layer[] layers = {
            convolution(20), pooling(), convolution(50), normalisation, pooling(), dense(500), classifier()
        };
        return network(data, InputType.convolutional(SIDE, SIDE, 1), layers);
    }

    private static Layer dense(int width) {
        return new DenseLayer.Builder().nOut(width).activation(Activation.RELU).build();
    }

    private static Layer convolution(int filters) {
        return new ConvolutionLayer.Builder(5, 5)
                .nOut(filters)
                .activation(Activation.RELU)
                .build();
    }

    private static Layer pooling() {
        return new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build();
    }

    private static Layer classifier() {
        return new OutputLayer.Builder()
                .nOut(DIGITS)
                .activation(Activation.SOFTMAX)
                .build();
    }

    private static MultiLayerNetwork network(Data data, InputType input, Layer... layers) {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .updater(new Adam(1e-5))
                .list(layers)
                .setInputType(input)
                .build());
        network.init();
        network.setParams(data.floats(1, (int) network.numParams()).subi(0.25).muli(0.1));
        return network;
    }
}
