package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.nd4j.linalg.activations.Activation.HARDSIGMOID;
import static org.nd4j.linalg.activations.Activation.IDENTITY;
import static org.nd4j.linalg.activations.Activation.RELU;
import static org.nd4j.linalg.activations.Activation.SIGMOID;
import static org.nd4j.linalg.activations.Activation.SOFTSIGN;
import static org.nd4j.linalg.activations.Activation.TANH;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.deeplearning4j.gradientcheck.GradientCheckUtil;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.CacheMode;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.Bidirectional;
import org.deeplearning4j.nn.conf.weightnoise.DropConnect;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationELU;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.activations.impl.ActivationTanH;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.NoOp;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** The fused LSTM beside DL4J's own path. */
class FusedLstmTest {
    private static final int CLASSES = 3;

    static LongStream seeds() {
        return LongStream.range(0, 80);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void predictsAndTrainsAsDl4jDoes(long seed) {
        Setting setting = new Setting(seed);
        DataSet data = setting.data();
        compare(setting, net -> {
            List<INDArray> results = new ArrayList<>();
            results.add(net.output(data.getFeatures(), false, data.getFeaturesMaskArray(), null));
            for (int step = 0; step < 3; step++) {
                net.fit(data.copy());
                results.add(net.getGradientsViewArray().dup());
                results.add(net.params().dup());
            }
            return results;
        });
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void givesEveryGradientOfDl4j(long seed) {
        Setting setting = new Setting(seed);
        setting.truncated = false;
        DataSet data = setting.data();
        compare(setting, net -> {
            var gradients = net.calculateGradients(
                    data.getFeatures().dup(), data.getLabels(), data.getFeaturesMaskArray(), data.getLabelsMaskArray());
            List<INDArray> results =
                    new ArrayList<>(gradients.getFirst().gradientForVariable().values());
            results.add(gradients.getSecond());
            return results;
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void carriesItsStateFromCallToCall(long seed) {
        Setting setting = new Setting(seed);
        setting.bidirectional = null;
        INDArray features = setting.data().getFeatures();
        compare(setting, net -> {
            List<INDArray> results = new ArrayList<>();
            for (int call = 0; call < 3; call++) {
                results.add(net.rnnTimeStep(features));
                results.add(net.rnnGetPreviousState(0).get("prevAct"));
                results.add(net.rnnGetPreviousState(0).get("prevMem"));
                results.addAll(net.rnnActivateUsingStoredState(features, false, true));
            }
            return results;
        });
    }

    /** The threads share the examples in the first case, and the weights in the second. */
    @ParameterizedTest
    @ValueSource(ints = {70, 200})
    void sharesALargeLayerAmongThreads(int units) {
        Setting setting = Setting.plain();
        setting.units = units;
        setting.batch = 27;
        DataSet data = setting.data();
        compare(setting, net -> {
            net.fit(data);
            return List.of(net.getGradientsViewArray(), net.output(data.getFeatures()), net.output(data.getFeatures()));
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void gradientsMatchFiniteDifferences(long seed) {
        Setting setting = new Setting(seed).exact();
        setting.units = 3;
        setting.learns = false;
        DataSet data = setting.data();
        var check = new GradientCheckUtil.MLNConfig()
                .net(setting.network())
                .input(data.getFeatures())
                .labels(data.getLabels());
        DataType defaultType = Nd4j.dataType();
        DataType floatType = Nd4j.defaultFloatingPointType();
        Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
        try {
            assertTrue(GradientCheckUtil.checkGradients(check));
        } finally {
            Nd4j.setDefaultDataTypes(defaultType, floatType);
        }
    }

    @Test
    void seesWhatIsWrittenBetweenTheOutputAndTheGradient() {
        Setting setting = Setting.plain();
        INDArray features = setting.data().getFeatures();
        List<Consumer<org.deeplearning4j.nn.api.Layer>> writes = List.of(
                layer -> {},
                layer -> layer.input().putScalar(0, 0, 0, 2),
                layer -> layer.getParam("W").putScalar(0, 1, 2),
                layer -> layer.getParam("RW").putScalar(0, 1, 2),
                layer -> layer.getParam("b").putScalar(1, 2),
                layer -> layer.setMaskArray(
                        Nd4j.ones(setting.batch, setting.time).putScalar(0, 1, 0)));
        for (var write : writes) {
            compare(setting, net -> {
                net.initGradientsView();
                var layer = net.getLayer(0);
                INDArray output = layer.activate(features.dup(), true, LayerWorkspaceMgr.noWorkspaces());
                write.accept(layer);
                var gradients = layer.backpropGradient(output.addi(1), LayerWorkspaceMgr.noWorkspaces());
                return List.of(layer.getGradientsViewArray(), gradients.getSecond());
            });
        }
    }

    @Test
    void keepsATapeOnlyUntilTheGradient() {
        Setting setting = Setting.plain();
        MultiLayerNetwork net = setting.network();
        DataSet data = setting.data();
        net.output(data.getFeatures());
        assertEquals(0, tapeBytes(net));
        net.output(data.getFeatures(), true);
        assertTrue(tapeBytes(net) > 0);
        net.fit(data);
        assertEquals(0, tapeBytes(net));
    }

    @Test
    void leavesOtherFunctionsToDl4j() {
        for (IActivation function : List.of(new ActivationELU(), new ActivationReLU(0.05, null, null), new Halved())) {
            Setting setting = Setting.plain();
            setting.activation = function;
            DataSet data = setting.data();
            compare(setting, net -> {
                net.fit(data);
                return List.of(net.params(), net.output(data.getFeatures()));
            });
        }
    }

    @Test
    void aFailureReachesTheProgram() {
        Setting setting = Setting.plain();
        MultiLayerNetwork net = setting.network();
        net.initGradientsView();
        INDArray output =
                net.getLayer(0).activate(setting.data().getFeatures(), true, LayerWorkspaceMgr.noWorkspaces());
        Throwable failure = assertThrows(
                Throwable.class,
                () -> net.getLayer(0)
                        .backpropGradient(Nd4j.concat(1, output, output), LayerWorkspaceMgr.noWorkspaces()));
        assertTrue(failure.getMessage().contains("grad_hidden"), failure.getMessage());
    }

    private static long tapeBytes(MultiLayerNetwork net) {
        return net.getLayer(0).getHelper().helperMemoryUse().get("tape");
    }

    private static void compare(Setting setting, Function<MultiLayerNetwork, List<INDArray>> work) {
        MultiLayerNetwork plain = LayerHelpers.without(setting::network);
        assertNull(plain.getLayer(0).getHelper());
        List<INDArray> expected = work.apply(plain);
        MultiLayerNetwork fused = setting.network();
        assertNotNull(fused.getLayer(0).getHelper());
        List<INDArray> actual = work.apply(fused);

        assertEquals(expected.size(), actual.size());
        for (int i = 0; i < expected.size(); i++) {
            INDArray wanted = expected.get(i);
            INDArray got = actual.get(i);
            String label = "result " + i;
            assertEquals(wanted.dataType(), got.dataType(), label);
            assertArrayEquals(wanted.shape(), got.shape(), label);
            assertEquals(wanted.ordering(), got.ordering(), label);
            double tolerance = setting.tolerance() * wanted.amaxNumber().doubleValue();
            assertArrayEquals(wanted.ravel().toDoubleVector(), got.ravel().toDoubleVector(), tolerance, label);
        }
    }

    /** Equal to its parent, as far as {@code equals} can tell. */
    private static final class Halved extends ActivationTanH {
        private static final long serialVersionUID = 1;

        @Override
        public INDArray getActivation(INDArray values, boolean training) {
            return super.getActivation(values, training).muli(0.5);
        }
    }

    /** A network of two LSTM layers and its data, drawn from a seed. */
    private static final class Setting {
        final long seed;
        final RNNFormat format;
        final WorkspaceMode workspaces;
        final CacheMode cache;
        final int features;
        DataType type;
        IActivation activation;
        Activation gate;
        Bidirectional.Mode bidirectional;
        int batch;
        int time;
        int units;
        boolean masked;
        boolean truncated;
        boolean noisy;
        boolean learns = true;

        Setting(long seed) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            this.seed = seed;
            format = pick(random, List.of(RNNFormat.NCW, RNNFormat.NCW, RNNFormat.NWC));
            workspaces = pick(random, List.of(WorkspaceMode.ENABLED, WorkspaceMode.ENABLED, WorkspaceMode.NONE));
            cache = pick(random, List.of(CacheMode.NONE, CacheMode.HOST));
            type = pick(random, List.of(DataType.DOUBLE, DataType.FLOAT, DataType.FLOAT16, DataType.BFLOAT16));
            // Rounding would move a narrow type's values across the corners of the last two functions.
            int smoothOnly = type.width() == 2 ? 2 : 0;
            List<Activation> functions = List.of(TANH, TANH, SIGMOID, SOFTSIGN, IDENTITY, RELU, HARDSIGMOID);
            activation = pick(random, functions.subList(0, functions.size() - smoothOnly))
                    .getActivationFunction();
            gate = smoothOnly > 0 ? SIGMOID : pick(random, List.of(SIGMOID, SIGMOID, HARDSIGMOID, TANH));
            bidirectional = random.nextInt(3) == 0 ? pick(random, List.of(Bidirectional.Mode.values())) : null;
            features = 1 + random.nextInt(6);
            batch = 1 + random.nextInt(8);
            time = 1 + random.nextInt(7);
            units = 2 + random.nextInt(20);
            masked = random.nextBoolean();
            // DL4J cuts the last axis, whatever the format, and cannot cut a bidirectional layer's sequences.
            truncated = random.nextBoolean() && bidirectional == null && format == RNNFormat.NCW;
            noisy = random.nextInt(3) == 0;
        }

        static Setting plain() {
            Setting setting = new Setting(0).exact();
            setting.bidirectional = null;
            setting.batch = 3;
            setting.time = 4;
            return setting;
        }

        /** Without anything that makes DL4J's gradient differ from the true one. */
        Setting exact() {
            type = DataType.DOUBLE;
            activation = TANH.getActivationFunction();
            gate = SIGMOID;
            masked = false;
            truncated = false;
            noisy = false;
            return this;
        }

        /** As a share of an array's largest element. DL4J rounds a narrow type after every op, and the helper once. */
        double tolerance() {
            return type == DataType.DOUBLE
                    ? 1e-12
                    : type == DataType.FLOAT ? 2e-5 : type == DataType.FLOAT16 ? 0.02 : 0.1;
        }

        DataSet data() {
            Nd4j.getRandom().setSeed(seed + 1);
            INDArray mask = masked ? Nd4j.rand(batch, time).gt(0.3).castTo(type) : null;
            return new DataSet(sequence(features), sequence(CLASSES), mask, null);
        }

        /** Also sets the seed of the dropout that follows. */
        MultiLayerNetwork network() {
            Layer output = new RnnOutputLayer.Builder(LossFunction.MSE)
                    .activation(IDENTITY)
                    .dataFormat(format)
                    .nOut(CLASSES)
                    .build();
            MultiLayerConfiguration configuration = new NeuralNetConfiguration.Builder()
                    .seed(seed + 1)
                    .updater(learns ? new Sgd(0.02) : new NoOp())
                    .trainingWorkspaceMode(workspaces)
                    .inferenceWorkspaceMode(workspaces)
                    .cacheMode(cache)
                    .list(lstm(), lstm(), output)
                    .setInputType(InputType.recurrent(features, format))
                    .backpropType(truncated ? BackpropType.TruncatedBPTT : BackpropType.Standard)
                    .tBPTTForwardLength(truncated ? 3 : 20)
                    .tBPTTBackwardLength(truncated ? 2 + (int) seed % 2 : 20)
                    .build();
            // The builder refuses BFLOAT16, which a network gets from convertDataType.
            configuration.setDataType(type);
            MultiLayerNetwork net = new MultiLayerNetwork(configuration);
            net.init();
            Nd4j.getRandom().setSeed(seed + 2);
            return net;
        }

        private Layer lstm() {
            LSTM.Builder builder = new LSTM.Builder()
                    .nOut(units)
                    .activation(activation)
                    .gateActivationFunction(gate)
                    .biasInit(0.1)
                    .dataFormat(format);
            LSTM lstm = (noisy ? builder.dropOut(0.8).weightNoise(new DropConnect(0.9)) : builder).build();
            return bidirectional == null ? lstm : new Bidirectional(bidirectional, lstm);
        }

        private INDArray sequence(int size) {
            long[] shape = format == RNNFormat.NCW ? new long[] {batch, size, time} : new long[] {batch, time, size};
            return Nd4j.randn(DataType.DOUBLE, shape).castTo(type);
        }

        private static <T> T pick(Random random, List<T> choices) {
            return choices.get(random.nextInt(choices.size()));
        }
    }
}
