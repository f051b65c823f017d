package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;

/** Graphs that learn. */
class SameDiffTrainingTest {
    @Test
    void scansHaveTheirGradientsAlongEveryAxisAndInEveryDirection() {
        for (int flags = 0; flags < 8; flags++) {
            boolean exclusive = (flags & 1) != 0;
            boolean reverse = (flags & 2) != 0;
            int axis = flags >> 2;
            SameDiff graph = SameDiff.create();
            SDVariable x = graph.var("x", Expect.matrix(2, 1, 2, 3, 0.5, -1, 2));
            SDVariable sums = graph.cumsum(x, exclusive, reverse, axis);
            SDVariable products = graph.cumprod(x, exclusive, reverse, axis);
            SDVariable others = graph.cumprod(x, reverse, exclusive, 1 - axis);
            assertGradient(sums.mul(products).add(others.mul(3)).sum(), x);
        }
    }

    /** The way round the gradient of gather, which nd4j-api gets wrong. */
    @Test
    void anEmbeddingTableLearnsThroughOneHotRows() {
        SameDiff graph = SameDiff.create();
        SDVariable table = graph.var("table", Nd4j.zeros(DataType.FLOAT, 4, 2));
        SDVariable picks = graph.oneHot(graph.placeHolder("ids", DataType.INT32, -1), 4);
        SDVariable rows = picks.mmul("rows", table);
        SDVariable error = rows.sub(graph.placeHolder("wanted", DataType.FLOAT, -1, 2));
        error.mul(error).sum().markAsLoss();
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(0.25))
                .dataSetFeatureMapping("ids")
                .dataSetLabelMapping("wanted")
                .build());

        INDArray ids = Nd4j.createFromArray(3, 0, 2);
        INDArray wanted = Expect.sequence(3, 2);
        for (int step = 0; step < 20; step++) {
            graph.fit(new DataSet(ids, wanted));
        }
        INDArray learnt = graph.outputSingle(Map.of("ids", ids), "rows");
        assertTrue(learnt.equalsWithEps(wanted, 1e-4), learnt::toString);
    }

    /** Against central differences. */
    private static void assertGradient(SDVariable loss, SDVariable x) {
        double step = 1e-5;
        loss.markAsLoss();
        INDArray gradient = x.getSameDiff()
                .calculateGradients(Map.of(), x.name())
                .get(x.name())
                .dup();
        INDArray values = x.getArr();
        for (int i = 0; i < values.length(); i++) {
            double value = values.getDouble(i);
            values.putScalar(i, value + step);
            double above = loss.eval().getDouble(0);
            values.putScalar(i, value - step);
            double below = loss.eval().getDouble(0);
            values.putScalar(i, value);
            assertEquals((above - below) / (2 * step), gradient.getDouble(i), 1e-6);
        }
    }
}
