package rs.nd4j.tests;

import java.util.Random;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.CacheMode;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration.GraphBuilder;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LocalResponseNormalization;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SeparableConvolution2D;
import org.deeplearning4j.nn.conf.layers.SpaceToDepthLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.Upsampling2D;
import org.deeplearning4j.nn.conf.layers.ZeroPaddingLayer;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;

/** A seeded convolutional network of a few random layers, and data for it. */
final class RandomNetworks {
    private static final int CLASSES = 3;
    private static final Activation[] ACTIVATIONS = {
        Activation.IDENTITY,
        Activation.RELU,
        Activation.RELU,
        Activation.RELU6,
        Activation.SIGMOID,
        Activation.TANH,
        Activation.SWISH,
        Activation.LEAKYRELU,
        Activation.ELU
    };

    final ComputationGraphConfiguration configuration;
    final DataSet data;

    private final Random random;
    private final CNN2DFormat format;
    private final GraphBuilder graph;
    private int vertices;
    private int channels;

    RandomNetworks(long seed) {
        DataType type = DataType.DOUBLE;
        random = new Random(seed * 7919);
        format = oneOf(CNN2DFormat.NCHW, CNN2DFormat.NCHW, CNN2DFormat.NHWC);
        WorkspaceMode workspaces = oneOf(WorkspaceMode.ENABLED, WorkspaceMode.ENABLED, WorkspaceMode.NONE);
        graph = new NeuralNetConfiguration.Builder()
                .seed(seed)
                .dataType(type)
                .updater(new Sgd(0.01))
                .trainingWorkspaceMode(workspaces)
                .inferenceWorkspaceMode(workspaces)
                .cacheMode(oneOf(CacheMode.NONE, CacheMode.NONE, CacheMode.NONE, CacheMode.HOST))
                .graphBuilder()
                .addInputs("0");
        int colours = oneOf(1, 3, 17);
        int height = 9 + random.nextInt(8);
        int width = 9 + random.nextInt(8);

        add(convolution(oneOf(ConvolutionMode.Truncate, ConvolutionMode.Same)));
        for (int blocks = 2 + random.nextInt(3); blocks > 0; blocks--) {
            addBlock();
        }
        if (random.nextBoolean()) {
            add(new GlobalPoolingLayer.Builder(oneOf(PoolingType.AVG, PoolingType.MAX)).build());
        } else {
            add(new DenseLayer.Builder().nOut(5).activation(Activation.TANH).build());
        }
        add(new OutputLayer.Builder()
                .nOut(CLASSES)
                .activation(Activation.SOFTMAX)
                .build());
        configuration = graph.setOutputs(last())
                .setInputTypes(InputType.convolutional(height, width, colours, format))
                .build();

        int batch = oneOf(1, 2, 5);
        Nd4j.getRandom().setSeed(seed);
        INDArray images = format == CNN2DFormat.NCHW
                ? Nd4j.randn(type, batch, colours, height, width)
                : Nd4j.randn(type, batch, height, width, colours);
        INDArray labels = Nd4j.zeros(type, batch, CLASSES);
        for (int row = 0; row < batch; row++) {
            labels.putScalar(row, random.nextInt(CLASSES), 1);
        }
        data = new DataSet(images, labels);
    }

    private void addBlock() {
        String input = last();
        switch (random.nextInt(11)) {
            case 0:
                add(convolution(ConvolutionMode.Same));
                break;
            case 1:
                add(new SubsamplingLayer.Builder(oneOf(PoolingType.MAX, PoolingType.AVG))
                        .kernelSize(oneOf(2, 3), oneOf(2, 3))
                        .stride(oneOf(1, 2), oneOf(1, 2))
                        .convolutionMode(ConvolutionMode.Same)
                        .dataFormat(format)
                        .build());
                break;
            case 2:
                add(new DepthwiseConvolution2D.Builder(3, 3)
                        .convolutionMode(ConvolutionMode.Same)
                        .depthMultiplier(1)
                        .activation(oneOf(ACTIVATIONS))
                        .dataFormat(format)
                        .build());
                break;
            case 3:
                add(new SeparableConvolution2D.Builder(3, 3)
                        .convolutionMode(ConvolutionMode.Same)
                        .nOut(channels)
                        .activation(oneOf(ACTIVATIONS))
                        .dataFormat(format)
                        .build());
                break;
            case 4:
                add(plainConvolution(3));
                ElementWiseVertex join = new ElementWiseVertex(oneOf(ElementWiseVertex.Op.values()));
                String branch = last();
                graph.addVertex(String.valueOf(++vertices), join, branch, input);
                break;
            case 5:
                add(plainConvolution(1));
                String other = last();
                graph.addVertex(String.valueOf(++vertices), new MergeVertex(), other, input);
                channels *= 2;
                break;
            case 6:
                add(new ZeroPaddingLayer.Builder(1, 2).dataFormat(format).build());
                break;
            case 7:
                add(new Upsampling2D.Builder(2).dataFormat(format).build());
                add(new SpaceToDepthLayer.Builder<>(2, format).build());
                channels *= 4;
                break;
            case 8:
                channels = Math.max(channels, 5);
                add(plainConvolution(1));
                add(new LocalResponseNormalization.Builder().dataFormat(format).build());
                break;
            default:
                add(new BatchNormalization.Builder()
                        .useLogStd(random.nextBoolean())
                        .lockGammaBeta(format == CNN2DFormat.NCHW && random.nextInt(8) == 0)
                        .dataFormat(format)
                        .build());
                add(new ActivationLayer(oneOf(ACTIVATIONS)));
        }
    }

    private Layer convolution(ConvolutionMode mode) {
        channels = oneOf(1, 4, 16, 20);
        int padding = mode == ConvolutionMode.Same ? 0 : random.nextInt(3);
        return new ConvolutionLayer.Builder(oneOf(1, 2, 3, 3), oneOf(1, 3, 3, 4))
                .stride(oneOf(1, 1, 2), oneOf(1, 1, 2))
                .dilation(oneOf(1, 1, 2), oneOf(1, 1, 2))
                .padding(padding, padding)
                .convolutionMode(mode)
                .nOut(channels)
                .hasBias(random.nextBoolean())
                .biasInit(0.1)
                .activation(oneOf(ACTIVATIONS))
                .dataFormat(format)
                .build();
    }

    private Layer plainConvolution(int side) {
        return new ConvolutionLayer.Builder(side, side)
                .padding(side / 2, side / 2)
                .nOut(channels)
                .activation(oneOf(ACTIVATIONS))
                .dataFormat(format)
                .build();
    }

    private void add(Layer layer) {
        String input = last();
        graph.addLayer(String.valueOf(++vertices), layer, input);
    }

    private String last() {
        return String.valueOf(vertices);
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
