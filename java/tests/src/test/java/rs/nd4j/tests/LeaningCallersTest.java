package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;

import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.layers.mkldnn.MKLDNNBatchNormHelper;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Classes of DL4J that count on a fault of nd4j-native work here, while everyone else gets the right result. */
class LeaningCallersTest {
    @ParameterizedTest
    @EnumSource
    @SuppressWarnings("deprecation")
    void everyOptimizerFitsALine(OptimizationAlgorithm algorithm) {
        INDArray x = Expect.sequence(4, 1).sub(1);
        DataSet line = new DataSet(x, x.mul(3).add(1));
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1)
                .optimizationAlgo(algorithm)
                .updater(new Sgd(0.1))
                .list(new OutputLayer.Builder(LossFunction.MSE)
                        .activation(Activation.IDENTITY)
                        .nIn(1)
                        .nOut(1)
                        .build())
                .build());
        network.init();
        double before = network.score(line);
        for (int step = 0; step < 30; step++) {
            network.fit(line);
        }
        assertTrue(network.score(line) < before / 2, () -> "from " + before + " to " + network.score(line));
    }

    @Test
    void epsComparesForEveryoneElse() {
        assertArray(Expect.vector(1, 2).eps(Expect.vector(1, 9)), "BOOL[2]", 1, 0);
    }

    @Test
    void theBatchNormHelpersGradientPassesThroughTheStatistics() {
        Nd4j.getRandom().setSeed(1);
        double epsilon = 1e-3;
        long[] shape = {1, 3};
        INDArray x = Nd4j.randn(DataType.FLOAT, 5, 3);
        INDArray incoming = Nd4j.randn(DataType.FLOAT, 5, 3);
        INDArray gain = Expect.sequence(1, 3).add(1);
        INDArray bias = Expect.sequence(1, 3);
        LayerWorkspaceMgr none = LayerWorkspaceMgr.noWorkspaces();
        MKLDNNBatchNormHelper helper = new MKLDNNBatchNormHelper(DataType.FLOAT);
        helper.preOutput(x, true, shape, gain, bias, null, null, 0.9, epsilon, CNN2DFormat.NCHW, none);
        INDArray actual = helper.backpropGradient(
                        x, incoming, shape, gain, bias, gain.like(), bias.like(), epsilon, CNN2DFormat.NCHW, none)
                .getSecond();

        SameDiff graph = SameDiff.create();
        SDVariable input = graph.var("x", x);
        SDVariable centred = input.sub(input.mean(true, 0));
        SDVariable deviation =
                graph.math.sqrt(graph.math.square(centred).mean(true, 0).add(epsilon));
        centred.div(deviation).mul(graph.constant(incoming.mul(gain))).sum().markAsLoss();
        INDArray expected = graph.calculateGradients(null, "x").get("x");
        assertEquals(0, expected.sub(actual).amaxNumber().doubleValue(), 1e-4);
    }
}
