package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.listeners.records.History;
import org.nd4j.autodiff.samediff.InferenceFactory;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.internal.InferenceSession;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.StopGradient;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.weightinit.impl.OneInitScheme;
import rs.nd4j.examples.Transformer;

/** Whole graphs that learn, and the ways in which programs ask for gradients. The package gradient tests each op. */
class SameDiffTrainingTest {
    @Test
    void theExampleTransformerLearns() {
        Transformer transformer = new Transformer();
        assertTrue(transformer.accuracy() < 0.2);
        transformer.train(100);
        assertTrue(transformer.accuracy() > 0.99);
    }

    @Test
    void anEmbeddingTableLearnsOnlyTheRowsThatItIsAskedFor() {
        SameDiff graph = SameDiff.create();
        SDVariable table = graph.var("table", Nd4j.zeros(DataType.FLOAT, 4, 1));
        SDVariable rows = graph.gather(table, graph.placeHolder("ids", DataType.INT32, -1), 0);
        SDVariable error = rows.sub(graph.placeHolder("wanted", DataType.FLOAT, -1, 1));
        error.mul(error).sum().markAsLoss();
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(0.25))
                .dataSetFeatureMapping("ids")
                .dataSetLabelMapping("wanted")
                .build());

        for (int step = 0; step < 30; step++) {
            graph.fit(new DataSet(
                    Nd4j.createFromArray(3, 0, 2, 0), Expect.sequence(4, 1).add(1)));
        }
        assertArray(table.getArr(), "FLOAT[4, 1]", 3, 0, 3, 1);
    }

    /** nd4j-api's gradient of a loss does not need its value, so its {@code fit} never computes that and reports 0. */
    @Test
    void fitReportsTheLoss() {
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.var("x", Expect.matrix(1, 1, 3));
        graph.loss.meanSquaredError(graph.placeHolder("wanted", DataType.DOUBLE, -1, 2), x, null);
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(1))
                .dataSetFeatureMapping("wanted")
                .markLabelsUnused()
                .build());
        MultiDataSet zeros = new MultiDataSet(new INDArray[] {Expect.matrix(1, 0, 0)}, null);
        History history = graph.fit(new SingletonMultiDataSetIterator(zeros), 2);
        assertArray(history.lossCurve().getLossValues(), "FLOAT[2, 1]", 5, 0);
    }

    @Test
    @SuppressWarnings("try")
    void aGradientFunctionOutlivesTheWorkspaceThatItIsMadeIn() {
        SameDiff graph = SameDiff.create();
        graph.var("x", Expect.matrix(1, 1, 2)).mul(3).mean(1).markAsLoss();
        WorkspaceConfiguration roomy =
                WorkspaceConfiguration.builder().initialSize(1 << 20).build();
        try (MemoryWorkspace scope = Nd4j.getWorkspaceManager().getAndActivateWorkspace(roomy, "differentiating")) {
            graph.createGradFunction();
        }
        assertArray(gradient(graph), "DOUBLE[1, 2]", 1.5, 1.5);
    }

    @Test
    void aLossMayFeedAnotherLoss() {
        SameDiff graph = SameDiff.create();
        SDVariable first =
                graph.math.square(graph.var("x", Expect.vector(1, 2))).sum();
        graph.setLossVariables(first, first.mul(0.25));
        assertArray(gradient(graph), "DOUBLE[2]", 2.5, 5);
    }

    /** No variable is given an array, so the backend first meets this graph as it is differentiated. */
    @Test
    void aGraphThatNeverRanHasRightGradients() {
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.var("x", new OneInitScheme('c'), DataType.DOUBLE, 3);
        graph.gather(x, new int[] {2, 2, 0}, 0).sum().markAsLoss();
        assertArray(gradient(graph), "DOUBLE[3]", 1, 0, 2);
    }

    @Test
    void anOpWithoutAGradientIsRefusedByNameEveryTime() {
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.var("x", Expect.matrix(2, 1, 2, 3, 5));
        graph.linalg.qr(x, true)[0].sum().markAsLoss();
        for (int attempt = 0; attempt < 2; attempt++) {
            assertRefused(RuntimeException.class, "Op [qr] has no gradient through a full Q", () -> gradient(graph));
        }
    }

    @Test
    void stopGradientLetsALossUseSuchAnOp() {
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.var("x", Expect.matrix(2, 2, 0, 0, 3));
        SDVariable q = graph.linalg.qr(new StopGradient(graph, x).outputVariable(), true)[0];
        x.mul(graph.math.abs(q)).sum().markAsLoss();
        assertArray(gradient(graph), "DOUBLE[2, 2]", 1, 0, 0, 1);
    }

    @Test
    void aProgramsOwnFactoryOfSessionsKeepsTheGradientsRight() {
        InferenceFactory before = SameDiff.getInferenceFactory();
        AtomicInteger sessions = new AtomicInteger();
        SameDiff.bindInferenceFactory(graph -> {
            sessions.incrementAndGet();
            return new InferenceSession(graph);
        });
        try {
            SameDiff graph = SameDiff.create();
            SDVariable x = graph.var("x", Expect.vector(1, 2, 3));
            graph.gather(x, new int[] {2, 2, 0}, 0).sum().markAsLoss();
            assertArray(gradient(graph), "DOUBLE[3]", 1, 0, 2);
            assertTrue(sessions.get() > 0);
        } finally {
            SameDiff.bindInferenceFactory(before);
        }
    }

    private static INDArray gradient(SameDiff graph) {
        return graph.calculateGradients(Map.of(), "x").get("x");
    }
}
