package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.deeplearning4j.datasets.iterator.utilty.ListDataSetIterator;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.distribution.NormalDistribution;
import org.deeplearning4j.nn.conf.dropout.GaussianNoise;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ActivationLayer;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.DepthwiseConvolution2D;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.weightnoise.WeightNoise;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.layers.FrozenLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.util.ModelSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Layers compute the same with their helpers as without them. */
class LayerHelpersTest {
    private static final double ROUNDING = 1e-9;

    @BeforeAll
    static void start() {
        Nd4j.getBackend();
    }

    static LongStream seeds() {
        return LongStream.range(1, 81);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRandomNetworkTrainsAlike(long seed) {
        RandomNetworks sample = new RandomNetworks(seed);
        ComputationGraph helped = graph(sample);
        ComputationGraph plain = LayerHelpers.without(() -> graph(new RandomNetworks(seed)));
        assertNotNull(helped.getLayer(0).getHelper());
        assertNull(plain.getLayer(0).getHelper());

        INDArray images = sample.data.getFeatures();
        for (int step = 0; step < 3; step++) {
            assertClose(plain.outputSingle(images), helped.outputSingle(images), ROUNDING);
            plain.fit(sample.data);
            helped.fit(sample.data);
            assertEquals(plain.score(), helped.score(), ROUNDING);
            assertClose(plain.getGradientsViewArray(), helped.getGradientsViewArray(), ROUNDING);
            assertClose(plain.params(), helped.params(), ROUNDING);
        }
        Map<String, INDArray> activations = helped.feedForward(images, false);
        plain.feedForward(images, false).forEach((name, each) -> assertClose(each, activations.get(name), ROUNDING));
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT", "HALF"})
    void narrowerTypesAreAsCloseAsTheirRounding(DataType type) {
        MultiLayerNetwork narrow = network(type, convolution(Activation.TANH).build(), batchNorm());
        MultiLayerNetwork exact = LayerHelpers.without(() -> narrow.convertDataType(DataType.DOUBLE));
        DataSet data = data(type);
        narrow.fit(data);
        exact.fit(data.getFeatures().castTo(DataType.DOUBLE), data.getLabels().castTo(DataType.DOUBLE));
        assertEquals(type, narrow.output(data.getFeatures()).dataType());
        double epsilon = Math.scalb(1.0, type == DataType.FLOAT ? -23 : -10);
        assertClose(exact.getGradientsViewArray(), narrow.getGradientsViewArray(), 30 * epsilon);
    }

    @Test
    void gradientsMatchFiniteDifferences() {
        MultiLayerNetwork net = network(
                DataType.DOUBLE,
                convolution(Activation.TANH).stride(2, 1).build(),
                batchNorm(),
                convolution(Activation.IDENTITY).dilation(1, 2).hasBias(false).build());
        DataSet data = data(DataType.DOUBLE);
        net.setInput(data.getFeatures());
        net.setLabels(data.getLabels());
        net.computeGradientAndScore();
        INDArray gradient = net.getGradientsViewArray().div(data.numExamples());
        // A running statistic has an update in the place of a gradient.
        long statistics = net.getLayer(0).numParams() + 2 * 4;
        for (long i = 0; i < net.numParams(); i += i + 1 == statistics ? 2 * 4 + 1 : 1) {
            double value = net.params().getDouble(i);
            net.params().putScalar(i, value + 1e-6);
            double above = net.score(data, true);
            net.params().putScalar(i, value - 1e-6);
            double below = net.score(data, true);
            net.params().putScalar(i, value);
            assertEquals((above - below) / 2e-6, gradient.getDouble(i), 1e-7, "parameter " + i);
        }
    }

    @Test
    void noiseOnTheNextLayersInputLeavesTheSlopeOfAReluAlone() {
        assertTrainsAlike(() -> network(
                DataType.DOUBLE,
                convolution(Activation.RELU).build(),
                convolution(Activation.RELU).dropOut(new GaussianNoise(1)).build()));
    }

    @Test
    void anActivationLayersReluMayWriteItsGradientOverItsCopy() {
        assertTrainsAlike(() -> network(
                DataType.DOUBLE,
                convolution(Activation.IDENTITY).build(),
                new ActivationLayer(new ActivationReLU(0.5, null, 0.1)),
                new ActivationLayer(new ActivationReLU(0.4, null, null))));
    }

    @Test
    void noisyWeightsAreDrawnAfreshForEachStep() {
        WeightNoise noise = new WeightNoise(new NormalDistribution(0, 0.5));
        assertTrainsAlike(() -> network(
                DataType.DOUBLE, convolution(Activation.RELU).weightNoise(noise).build()));
    }

    @Test
    void batchNormServesDenseLayersToo() {
        assertTrainsAlike(
                () -> network(DataType.DOUBLE, new DenseLayer.Builder().nOut(7).build(), batchNorm()));
    }

    @Test
    void anExternalErrorPassesThroughRunningStatistics() {
        Supplier<MultiLayerNetwork> build =
                () -> network(DataType.DOUBLE, convolution(Activation.TANH).build(), batchNorm());
        List<INDArray> gradients = new ArrayList<>();
        for (MultiLayerNetwork net : List.of(LayerHelpers.without(build), build.get())) {
            LayerWorkspaceMgr none = LayerWorkspaceMgr.noWorkspaces();
            INDArray images = net.getLayer(0).activate(data(DataType.DOUBLE).getFeatures(), false, none);
            INDArray normalised = net.getLayer(1).activate(images, false, none);
            net.initGradientsView();
            gradients.add(net.getLayer(1)
                    .backpropGradient(Transforms.sin(normalised), none)
                    .getSecond());
        }
        assertClose(gradients.get(0), gradients.get(1), ROUNDING);
    }

    @Test
    void imagesStayChannelsLastBetweenLayersButNotForTheProgram() {
        MultiLayerNetwork net = network(
                DataType.FLOAT,
                convolution(Activation.IDENTITY).build(),
                batchNorm(),
                new ActivationLayer(Activation.RELU),
                new SubsamplingLayer.Builder().kernelSize(2, 2).stride(2, 2).build(),
                new DepthwiseConvolution2D.Builder(2, 2).depthMultiplier(1).build());
        List<Long> channelStrides = new ArrayList<>();
        net.setListeners(new BaseTrainingListener() {
            @Override
            public void onForwardPass(Model model, List<INDArray> activations) {
                activations.subList(1, 6).forEach(images -> channelStrides.add((long) images.stride(1)));
            }
        });
        DataSet data = data(DataType.FLOAT);
        net.fit(data);
        assertEquals(List.of(1L, 1L, 1L, 1L, 1L), channelStrides);
        for (INDArray images : net.feedForward(data.getFeatures()).subList(1, 6)) {
            assertArrayEquals(Nd4j.getStrides(images.shape(), 'c'), images.stride());
        }
    }

    @Test
    void copiesOfANetworkHaveHelpers() throws IOException {
        MultiLayerNetwork net = LayerHelpers.without(
                () -> network(DataType.FLOAT, convolution(Activation.RELU).build(), batchNorm()));
        ByteArrayOutputStream saved = new ByteArrayOutputStream();
        ModelSerializer.writeModel(net, saved, true);
        MultiLayerNetwork loaded =
                ModelSerializer.restoreMultiLayerNetwork(new ByteArrayInputStream(saved.toByteArray()));
        MultiLayerNetwork frozen =
                new TransferLearning.Builder(net).setFeatureExtractor(1).build();

        INDArray images = data(DataType.FLOAT).getFeatures();
        for (MultiLayerNetwork copy : List.of(net.clone(), loaded, frozen)) {
            assertNotNull(copy.getLayer(0).getHelper());
            assertNotNull(copy.getLayer(1).getHelper());
            assertClose(net.output(images), copy.output(images), 1e-5);
        }
        assertTrue(frozen.getLayer(0) instanceof FrozenLayer);
        assertFalse(loaded.getLayerWiseConfigurations().toJson().contains("rs.nd4j"));
    }

    @Test
    void aHelpersFailureReachesTheProgram() {
        MultiLayerNetwork net =
                network(DataType.FLOAT, convolution(Activation.RELU).build(), batchNorm());
        INDArray images = Nd4j.ones(2, 4, 8, 7);
        net.getLayer(1).paramTable().put("gamma", Nd4j.ones(5));
        String message = assertThrows(
                        ND4JIllegalStateException.class,
                        () -> net.getLayer(1).activate(images, true, LayerWorkspaceMgr.noWorkspaces()))
                .getMessage();
        assertTrue(message.contains("batch_norm_layer") && message.contains("gain"), message);
    }

    @ParameterizedTest
    @MethodSource
    void aClosedNetworkThrowsWhatItsLayersWould(Layer first) {
        List<String> failures = new ArrayList<>();
        Supplier<MultiLayerNetwork> build = () -> network(DataType.FLOAT, first.clone());
        for (MultiLayerNetwork net : List.of(LayerHelpers.without(build), build.get())) {
            net.close();
            failures.add(assertThrows(RuntimeException.class, () -> net.output(Nd4j.ones(3, 2, 8, 7)))
                    .toString());
        }
        assertEquals(failures.get(0), failures.get(1));
    }

    static List<Layer> aClosedNetworkThrowsWhatItsLayersWould() {
        return List.of(
                convolution(Activation.RELU).build(),
                batchNorm(),
                new LSTM.Builder().nOut(4).build());
    }

    @Test
    void otherCallersStillSeeACpuBackend() {
        assertEquals("CPU", Nd4j.getExecutioner().getEnvironmentInformation().getProperty("backend"));
    }

    private static void assertTrainsAlike(Supplier<MultiLayerNetwork> build) {
        List<INDArray> parameters = new ArrayList<>();
        for (MultiLayerNetwork net : List.of(LayerHelpers.without(build), build.get())) {
            DataSet data = data(DataType.DOUBLE);
            net.fit(new ListDataSetIterator<>(
                    DataSet.merge(List.of(data, data, data)).asList(), data.numExamples()));
            parameters.add(net.params());
        }
        assertClose(parameters.get(0), parameters.get(1), ROUNDING);
    }

    private static ComputationGraph graph(RandomNetworks sample) {
        ComputationGraph graph = new ComputationGraph(sample.configuration);
        graph.init();
        return graph;
    }

    private static ConvolutionLayer.Builder convolution(Activation activation) {
        return new ConvolutionLayer.Builder(3, 2)
                .convolutionMode(ConvolutionMode.Same)
                .nOut(4)
                .activation(activation);
    }

    private static Layer batchNorm() {
        return new BatchNormalization.Builder().build();
    }

    private static MultiLayerNetwork network(DataType type, Layer... layers) {
        NeuralNetConfiguration.ListBuilder list = new NeuralNetConfiguration.Builder()
                .seed(1)
                .dataType(type)
                .updater(new Sgd(0.1))
                .list(layers);
        list.layer(
                layers.length,
                new OutputLayer.Builder().nOut(3).activation(Activation.SOFTMAX).build());
        MultiLayerNetwork net = new MultiLayerNetwork(
                list.setInputType(InputType.convolutional(8, 7, 2)).build());
        net.init();
        return net;
    }

    private static DataSet data(DataType type) {
        Nd4j.getRandom().setSeed(2);
        return new DataSet(
                Nd4j.randn(DataType.FLOAT, 3, 2, 8, 7).castTo(type), Nd4j.eye(3).castTo(type));
    }

    /** Relative to the largest expected value. */
    private static void assertClose(INDArray expected, INDArray actual, double tolerance) {
        assertArrayEquals(expected.shape(), actual.shape());
        INDArray difference = expected.castTo(DataType.DOUBLE).sub(actual.castTo(DataType.DOUBLE));
        assertEquals(
                0,
                difference.amaxNumber().doubleValue(),
                tolerance * expected.amaxNumber().doubleValue());
    }
}
