package rs.nd4j.benchmark;

import org.deeplearning4j.nn.conf.ComputationGraphConfiguration.GraphBuilder;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.learning.config.Adam;

/** Well-known image classifiers, written as a DL4J user would. {@code pytorch.py} has the same ones. */
final class Architecture {
    static final int COLOURS = 3;
    static final int CLASSES = 100;

    private final GraphBuilder graph = new NeuralNetConfiguration.Builder()
            .seed(1)
            .updater(new Adam(1e-5))
            .weightInit(WeightInit.RELU_UNIFORM)
            .activation(Activation.IDENTITY)
            .graphBuilder()
            .addInputs("0");

    private int top;

    private Architecture() {}

    static Architecture resNet18() {
        Architecture net = new Architecture();
        net.normalised(convolution(7, 2, 64)).relu();
        net.add(new SubsamplingLayer.Builder()
                .kernelSize(3, 3)
                .stride(2, 2)
                .padding(1, 1)
                .build());
        for (int filters = 64; filters <= 512; filters *= 2) {
            net.residualBlock(filters, filters == 64 ? 1 : 2);
            net.residualBlock(filters, 1);
        }
        return net;
    }

    static Architecture vgg() {
        Architecture net = new Architecture();
        for (int filters = 64; filters <= 256; filters *= 2) {
            for (int layer = 0; layer < 2; layer++) {
                net.add(convolution(3, 1, filters)
                        .hasBias(true)
                        .activation(Activation.RELU)
                        .build());
            }
            net.add(new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build());
        }
        return net;
    }

    static Architecture mobileNet() {
        Architecture net = new Architecture();
        net.normalised(convolution(3, 2, 32)).relu();
        net.separableBlock(64, 1);
        for (int filters = 128; filters <= 1024; filters *= 2) {
            for (int block = 0; block < (filters == 512 ? 6 : 2); block++) {
                net.separableBlock(filters, block == 0 ? 2 : 1);
            }
        }
        return net;
    }

    ComputationGraph classifier(int side) {
        add(new GlobalPoolingLayer.Builder(PoolingType.AVG).build());
        add(new OutputLayer.Builder()
                .nOut(CLASSES)
                .weightInit(WeightInit.XAVIER_UNIFORM)
                .activation(Activation.SOFTMAX)
                .build());
        graph.setOutputs(String.valueOf(top)).setInputTypes(InputType.convolutional(side, side, COLOURS));
        ComputationGraph network = new ComputationGraph(graph.build());
        network.init();
        return network;
    }

    private void residualBlock(int filters, int stride) {
        int input = top;
        int branch = normalised(convolution(3, stride, filters)).relu().normalised(convolution(3, 1, filters)).top;
        int shortcut = stride == 1
                ? input
                : add(convolution(1, stride, filters).build(), input).normalise().top;
        ElementWiseVertex sum = new ElementWiseVertex(ElementWiseVertex.Op.Add);
        graph.addVertex(String.valueOf(++top), sum, String.valueOf(branch), String.valueOf(shortcut));
        relu();
    }

    private void separableBlock(int filters, int stride) {
        add(new DepthwiseConvolution2D.Builder(3, 3)
                .stride(stride, stride)
                .padding(1, 1)
                .depthMultiplier(1)
                .hasBias(false)
                .build());
        normalise().relu().normalised(convolution(1, 1, filters)).relu();
    }

    private static ConvolutionLayer.Builder convolution(int side, int stride, int filters) {
        return new ConvolutionLayer.Builder(side, side)
                .stride(stride, stride)
                .padding(side / 2, side / 2)
                .nOut(filters)
                .hasBias(false);
    }

    private Architecture normalised(ConvolutionLayer.Builder convolution) {
        return add(convolution.build()).normalise();
    }

    private Architecture normalise() {
        return add(new BatchNormalization.Builder().build());
    }

    private Architecture relu() {
        return add(new ActivationLayer(Activation.RELU));
    }

    private Architecture add(Layer layer) {
        return add(layer, top);
    }

    private Architecture add(Layer layer, int input) {
        graph.addLayer(String.valueOf(++top), layer, String.valueOf(input));
        return this;
    }
}
