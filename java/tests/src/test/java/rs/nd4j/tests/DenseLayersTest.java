package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static rs.nd4j.tests.ChildJvm.assertLine;

import java.nio.DoubleBuffer;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.weightnoise.DropConnect;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;

/** A dense layer that keeps its product for the backward pass trains as one without workspaces, which cannot. */
class DenseLayersTest {
    private static final int STEPS = 3;

    @Test
    void aLayerMultipliesItsInputOnlyOnceFromTheSecondStepOn() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=shapes").run(Training.class);
        for (int inputs : new int[] {110, 120}) {
            assertLine((STEPS + 1) + " .* matmul DOUBLE\\[64," + inputs + "\\] \\S+f -> .*", table);
        }
    }

    @Test
    void trainsAlike() {
        assertTrainsAlike(net -> {});
    }

    @Test
    void weightsThatChangeBetweenThePassesAreMultipliedAgain() {
        assertTrainsAlike(net -> net.getLayer(1).getParam("W").muli(0.5));
    }

    @Test
    void inputsThatChangeBetweenThePassesAreMultipliedAgain() {
        assertTrainsAlike(net -> net.getLayer(1).input().putScalar(0, 0, 9.0));
    }

    @Test
    void weightsThatChangeThroughAnOldPointerAreMultipliedAgain() {
        Map<Model, DoubleBuffer> exposed = new IdentityHashMap<>();
        assertTrainsAlike(net -> {
            DoubleBuffer parameters =
                    exposed.computeIfAbsent(net, model -> model.params().data().asNioDouble());
            parameters.put((int) net.getLayer(1).getParam("W").data().offset(), 9.0 * net.getIterationCount());
        });
    }

    private static void assertTrainsAlike(Consumer<MultiLayerNetwork> betweenPasses) {
        assertArrayEquals(
                trained(WorkspaceMode.NONE, betweenPasses), trained(WorkspaceMode.ENABLED, betweenPasses), 1e-12);
    }

    private static double[] trained(WorkspaceMode mode, Consumer<MultiLayerNetwork> betweenPasses) {
        MultiLayerNetwork net = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1)
                .dataType(DataType.DOUBLE)
                .trainingWorkspaceMode(mode)
                .updater(new Sgd(0.1))
                .activation(Activation.TANH)
                .list(
                        new FrozenLayer(dense(110).build()),
                        dense(120).hasLayerNorm(true).build(),
                        dense(130).dropOut(0.8).build(),
                        dense(140).weightNoise(new DropConnect(0.9)).build(),
                        new OutputLayer.Builder()
                                .nOut(2)
                                .activation(Activation.SOFTMAX)
                                .build())
                .setInputType(InputType.feedForward(100))
                .build());
        net.init();
        net.setListeners(new BaseTrainingListener() {
            @Override
            public void onForwardPass(Model model, List<INDArray> activations) {
                betweenPasses.accept(net);
            }
        });
        INDArray features = Nd4j.rand(DataType.DOUBLE, 64, 100);
        INDArray labels = Nd4j.nn().softmax(Nd4j.rand(DataType.DOUBLE, 64, 2), 1);
        for (int step = 0; step < STEPS; step++) {
            net.fit(features, labels);
        }
        return net.params().toDoubleVector();
    }

    private static DenseLayer.Builder dense(int width) {
        return new DenseLayer.Builder().nOut(width);
    }

    static final class Training {
        public static void main(String[] args) {
            trained(WorkspaceMode.ENABLED, net -> {});
        }
    }
}
