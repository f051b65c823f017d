package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Set;
import java.util.stream.Stream;
import org.deeplearning4j.gradientcheck.GradientCheckUtil;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.graph.ElementWiseVertex;
import org.deeplearning4j.nn.conf.graph.L2NormalizeVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.Convolution1DLayer;
import org.deeplearning4j.nn.conf.layers.Convolution3D;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.Deconvolution2D;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.EmbeddingLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LocalResponseNormalization;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.PoolingType;
import org.deeplearning4j.nn.conf.layers.SelfAttentionLayer;
import org.deeplearning4j.nn.conf.layers.SeparableConvolution2D;
import org.deeplearning4j.nn.conf.layers.Subsampling3DLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.Upsampling2D;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.NoOp;
import org.nd4j.linalg.learning.config.Sgd;

/** DL4J's layers have the gradients that finite differences give, with and without workspaces. */
class NetworkTest {
    private static final int BATCH = 3;
    private static final int CLASSES = 3;
    private static final int STEPS = 4;

    /** The layers before the classifier, and what they are fed. */
    private enum Network {
        DENSE(InputType.feedForward(4)),
        CONVOLUTION(InputType.convolutional(5, 5, 2)),
        CHANNELS_LAST(InputType.convolutional(5, 5, 2, CNN2DFormat.NHWC)),
        BATCH_NORM(InputType.convolutional(4, 4, 2)),
        SEPARABLE(InputType.convolutional(4, 4, 2)),
        TRANSPOSED(InputType.convolutional(2, 2, 2)),
        VOLUMES(InputType.convolutional3D(Convolution3D.DataFormat.NCDHW, 3, 3, 3, 1)),
        SEQUENCE_CONVOLUTION(InputType.recurrent(2, STEPS)),
        RECURRENT(InputType.recurrent(2, STEPS)),
        MASKED_BIDIRECTIONAL(InputType.recurrent(2, STEPS)),
        MASKED_ATTENTION(InputType.recurrent(2, STEPS)),
        EMBEDDING(InputType.feedForward(5)),
        SEQUENCE_EMBEDDING(InputType.recurrent(5, STEPS));

        private final InputType input;

        Network(InputType input) {
            this.input = input;
        }

        Layer[] layers() {
            switch (this) {
                case DENSE:
                    return of(
                            dense(Activation.ELU),
                            new DenseLayer.Builder().nOut(3).hasLayerNorm(true).build());
                case CONVOLUTION:
                case CHANNELS_LAST:
                    return of(convolution(), pooling(PoolingType.MAX), convolution(), pooling(PoolingType.AVG));
                case BATCH_NORM:
                    return of(
                            convolution(),
                            new BatchNormalization(),
                            new LocalResponseNormalization.Builder()
                                    .n(3)
                                    .alpha(0.5)
                                    .build());
                case SEPARABLE:
                    return of(
                            new DepthwiseConvolution2D.Builder(2, 2)
                                    .depthMultiplier(2)
                                    .nOut(4)
                                    .build(),
                            new SeparableConvolution2D.Builder(2, 2).nOut(2).build(),
                            pooling(PoolingType.PNORM));
                case TRANSPOSED:
                    return of(
                            new Deconvolution2D.Builder(2, 2)
                                    .stride(2, 2)
                                    .nOut(2)
                                    .build(),
                            new Upsampling2D.Builder(2).build(),
                            new GlobalPoolingLayer(PoolingType.AVG));
                case VOLUMES:
                    return of(
                            new Convolution3D.Builder(2, 2, 2).nOut(2).build(),
                            new Subsampling3DLayer.Builder(PoolingType.AVG)
                                    .kernelSize(2, 2, 2)
                                    .stride(2, 2, 2)
                                    .build());
                case SEQUENCE_CONVOLUTION:
                    return overTime(new Convolution1DLayer.Builder(2).nOut(3).build());
                case RECURRENT:
                    return overTime(lstm(), new SimpleRnn.Builder().nOut(2).build());
                case MASKED_BIDIRECTIONAL:
                    return overTime(new Bidirectional(lstm()));
                case MASKED_ATTENTION:
                    return overTime(
                            lstm(),
                            new SelfAttentionLayer.Builder()
                                    .nOut(4)
                                    .nHeads(2)
                                    .projectInput(true)
                                    .build());
                case EMBEDDING:
                    return of(new EmbeddingLayer.Builder().nOut(3).build());
                default:
                    return overTime(new EmbeddingSequenceLayer.Builder()
                            .nIn(5)
                            .nOut(3)
                            .inputLength(STEPS)
                            .build());
            }
        }

        INDArray features() {
            if (this == EMBEDDING) {
                return Expect.matrix(BATCH, 4, 0, 4);
            }
            if (this == SEQUENCE_EMBEDDING) {
                return Expect.vector(0, 1, 2, 1, 4, 4, 3, 0, 2, 2, 1, 3).reshape(BATCH, 1, STEPS);
            }
            long[] shape = input.getShape(true);
            shape[0] = BATCH;
            return Nd4j.randn(DataType.DOUBLE, shape);
        }

        INDArray mask() {
            return name().startsWith("MASKED") ? Expect.matrix(BATCH, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 1, 0) : null;
        }
    }

    /** DL4J's check insists on this default. */
    @BeforeAll
    static void useDoubles() {
        Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    }

    @AfterAll
    static void useFloats() {
        Nd4j.setDefaultDataTypes(DataType.FLOAT, DataType.FLOAT);
    }

    static Stream<Arguments> networks() {
        return Stream.of(Network.values())
                .flatMap(network ->
                        Stream.of(WorkspaceMode.NONE, WorkspaceMode.ENABLED).map(mode -> Arguments.of(network, mode)));
    }

    @ParameterizedTest
    @MethodSource("networks")
    void layersHaveTheirGradients(Network network, WorkspaceMode workspaces) {
        MultiLayerNetwork net = build(network, settings(workspaces), DataType.DOUBLE);
        assertTrue(GradientCheckUtil.checkGradients(new GradientCheckUtil.MLNConfig()
                .net(net)
                .input(network.features())
                .inputMask(network.mask())
                .labels(labels())
                // Running statistics are updated through the gradient, but are none.
                .excludeParams(Set.of("1_mean", "1_var", "1_log10stdev"))
                .print(GradientCheckUtil.PrintMode.FAILURES_ONLY)));
    }

    @ParameterizedTest
    @EnumSource(names = {"NONE", "ENABLED"})
    void aGraphHasItsGradients(WorkspaceMode workspaces) {
        ComputationGraph graph = new ComputationGraph(settings(workspaces)
                .graphBuilder()
                .addInputs("a", "b")
                .setInputTypes(InputType.feedForward(2), InputType.feedForward(4))
                .addLayer("left", dense(Activation.SOFTPLUS), "a")
                .addLayer("right", dense(Activation.SIGMOID), "b")
                .addVertex("product", new ElementWiseVertex(ElementWiseVertex.Op.Product), "left", "right")
                .addVertex("unit", new L2NormalizeVertex(), "product")
                .addLayer("out", classifier(), "unit", "left")
                .setOutputs("out")
                .build());
        graph.init();
        assertTrue(GradientCheckUtil.checkGradients(new GradientCheckUtil.GraphConfig()
                .net(graph)
                .inputs(new INDArray[] {Nd4j.randn(DataType.DOUBLE, BATCH, 2), Nd4j.randn(DataType.DOUBLE, BATCH, 4)})
                .labels(new INDArray[] {labels()})
                .print(GradientCheckUtil.PrintMode.FAILURES_ONLY)));
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT", "HALF", "BFLOAT16"})
    void narrowTypesTrain(DataType type) {
        for (Network network : new Network[] {Network.CONVOLUTION, Network.RECURRENT}) {
            MultiLayerNetwork net =
                    build(network, settings(WorkspaceMode.ENABLED).updater(new Sgd(0.3)), type);
            INDArray features = network.features().castTo(type);
            INDArray labels = labels().castTo(type);
            for (int step = 0; step < 300; step++) {
                net.fit(features, labels);
            }
            assertEquals(type, net.params().dataType());
            assertTrue(net.score() < 0.1, network + " ended at a loss of " + net.score());
        }
    }

    private static NeuralNetConfiguration.Builder settings(WorkspaceMode workspaces) {
        return new NeuralNetConfiguration.Builder()
                .seed(1)
                .dataType(DataType.DOUBLE)
                .updater(new NoOp())
                .activation(Activation.TANH)
                .convolutionMode(ConvolutionMode.Same)
                .trainingWorkspaceMode(workspaces)
                .inferenceWorkspaceMode(workspaces);
    }

    private static MultiLayerNetwork build(Network network, NeuralNetConfiguration.Builder settings, DataType type) {
        Layer[] layers = followedBy(classifier(), network.layers());
        MultiLayerConfiguration configuration =
                settings.list(layers).setInputType(network.input).build();
        // DL4J's builder does not know BFLOAT16, though its networks do.
        configuration.setDataType(type);
        MultiLayerNetwork net = new MultiLayerNetwork(configuration);
        net.init();
        return net;
    }

    private static INDArray labels() {
        return Nd4j.eye(CLASSES).castTo(DataType.DOUBLE);
    }

    private static Layer[] of(Layer... layers) {
        return layers;
    }

    private static Layer[] overTime(Layer... layers) {
        return followedBy(new GlobalPoolingLayer(PoolingType.AVG), layers);
    }

    private static Layer[] followedBy(Layer last, Layer... layers) {
        return Stream.concat(Stream.of(layers), Stream.of(last)).toArray(Layer[]::new);
    }

    private static Layer dense(Activation activation) {
        return new DenseLayer.Builder().nOut(3).activation(activation).build();
    }

    private static Layer convolution() {
        return new ConvolutionLayer.Builder(3, 2).nOut(2).build();
    }

    private static Layer pooling(PoolingType type) {
        return new SubsamplingLayer.Builder(type)
                .pnorm(2)
                .kernelSize(2, 2)
                .stride(2, 2)
                .build();
    }

    private static Layer lstm() {
        return new LSTM.Builder().nOut(3).build();
    }

    private static Layer classifier() {
        return new OutputLayer.Builder()
                .nOut(CLASSES)
                .activation(Activation.SOFTMAX)
                .build();
    }
}
