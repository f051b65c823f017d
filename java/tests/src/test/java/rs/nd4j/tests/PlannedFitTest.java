package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Plans.assertAgree;
import static rs.nd4j.tests.Plans.opByOp;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.listeners.impl.ScoreListener;
import org.nd4j.autodiff.listeners.records.History;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.evaluation.regression.RegressionEvaluation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.regularization.L2Regularization;

/** {@code fit} gives the same with a plan as op by op. */
class PlannedFitTest {
    private static final int WIDTH = 6;

    /** Its matrix is used twice, so an update that came too early would show. */
    private static SameDiff model(UnaryOperator<SDVariable> between) {
        Nd4j.getRandom().setSeed(1);
        SameDiff graph = SameDiff.create();
        SDVariable x = graph.placeHolder("x", DataType.DOUBLE, -1, WIDTH);
        SDVariable weights =
                graph.var("weights", Nd4j.rand(DataType.DOUBLE, WIDTH, WIDTH).subi(0.5));
        SDVariable bias = graph.var("bias", Nd4j.rand(DataType.DOUBLE, WIDTH));
        SDVariable gain = graph.var("gain", Nd4j.rand(DataType.DOUBLE, WIDTH));
        graph.var("unused", Nd4j.rand(DataType.DOUBLE, 2));
        SDVariable hidden = between.apply(graph.math.tanh(x.mmul(weights).add(bias)));
        SDVariable y = hidden.mmul(weights).mul("y", gain);
        graph.loss.meanSquaredError("loss", graph.placeHolder("wanted", DataType.DOUBLE, -1, WIDTH), y, null);
        graph.setTrainingConfig(config().build());
        return graph;
    }

    private static SameDiff model() {
        return model(UnaryOperator.identity());
    }

    private static TrainingConfig.Builder config() {
        return TrainingConfig.builder()
                .updater(new Adam(0.05))
                .dataSetFeatureMapping("x")
                .dataSetLabelMapping("wanted");
    }

    private static MultiDataSet batch(int rows) {
        return new MultiDataSet(Nd4j.rand(DataType.DOUBLE, rows, WIDTH), Nd4j.rand(DataType.DOUBLE, rows, WIDTH));
    }

    private static History train(SameDiff graph, int rows, Listener... listeners) {
        return graph.fit(new SingletonMultiDataSetIterator(batch(rows)), 3, listeners);
    }

    /** Runs a program both ways, and compares the trained variables and what it returns. */
    private static void assertTrainsAlike(UnaryOperator<SDVariable> between, Function<SameDiff, INDArray> program) {
        SameDiff walked = model(between);
        INDArray expected = opByOp(() -> program.apply(walked));
        SameDiff planned = model(between);
        assertAgree(expected, program.apply(planned), "result");
        for (SDVariable variable : walked.variables()) {
            if (variable.getVariableType() == VariableType.VARIABLE) {
                assertAgree(variable.getArr(), planned.getArrForVarName(variable.name()), variable.name());
            }
        }
    }

    private static void assertTrainsAlike(Consumer<SameDiff> change) {
        assertTrainsAlike(UnaryOperator.identity(), graph -> {
            train(graph, 5);
            change.accept(graph);
            return train(graph, 7).lossCurve().getLossValues();
        });
    }

    @Test
    void variablesAndLossesAgree() {
        assertTrainsAlike(graph -> {});
        assertTrainsAlike(graph -> graph.setTrainingConfig(
                config().l2(0.1).weightDecay(0.1, true).minimize(false).build()));
    }

    @Test
    void changesBetweenCallsAreSeen() {
        assertTrainsAlike(graph -> graph.getVariable("bias").setArray(Nd4j.ones(DataType.DOUBLE, WIDTH)));
        assertTrainsAlike(graph -> graph.getArrForVarName("weights").muli(0.5));
        assertTrainsAlike(graph -> graph.getVariable("gain").convertToConstant());
        assertTrainsAlike(graph -> {
            graph.getVariable("y").norm1().markAsLoss();
            graph.createGradFunction();
        });
    }

    @Test
    void dropoutDrawsTheSameNumbers() {
        assertTrainsAlike(
                hidden -> hidden.getSameDiff().nn.dropout(hidden, 0.7),
                graph -> train(graph, 9).lossCurve().getLossValues());
    }

    @Test
    void evaluationsSeeTheirVariable() {
        assertTrainsAlike(UnaryOperator.identity(), graph -> {
            graph.setTrainingConfig(
                    config().trainEvaluation("y", 0, new RegressionEvaluation()).build());
            List<Double> errors = train(graph, 5).trainingEval("y", RegressionEvaluation.Metric.MSE);
            assertEquals(3, errors.size());
            return Nd4j.createFromArray(errors.toArray(new Double[0]));
        });
    }

    @Test
    void aListenerSeesEveryOpWhereverItWasGiven() {
        OpNames expected = new OpNames();
        opByOp(() -> train(model(), 5, expected));
        assertTrue(expected.names.contains("tanh"));

        SameDiff graph = model();
        train(graph, 5);
        OpNames passed = new OpNames();
        train(graph, 5, new ScoreListener(), passed);
        assertEquals(expected.names, passed.names);

        OpNames added = new OpNames();
        graph.addListeners(added);
        train(graph, 5);
        assertEquals(expected.names, added.names);
        assertEquals(List.of(added), new ArrayList<>(graph.getListeners()));
    }

    @Test
    void theGradientFunctionStaysSameDiffs() {
        SameDiff graph = model();
        train(graph, 5);
        synchronized (graph) {
            assertTrue(
                    graph.getFunction("grad").getOps().size() > graph.getOps().size());
        }
        assertEquals(graph.getOps().keySet(), graph.dup().getOps().keySet());
    }

    @Test
    void aProgramsOwnRegularisationMayKeepItsGradients() {
        List<INDArray> kept = new ArrayList<>();
        SameDiff graph = model();
        graph.setTrainingConfig(config().regularization(new L2Regularization(0.1) {
                    @Override
                    public void apply(INDArray parameter, INDArray gradient, double rate, int iteration, int epoch) {
                        kept.add(gradient);
                    }
                })
                .build());
        train(graph, 5);
        assertFalse(kept.isEmpty());
        assertTrue(kept.stream().noneMatch(INDArray::wasClosed));
    }

    @Test
    void aBadBatchThrowsAsOpByOpAndChangesNothing() {
        MultiDataSet uneven = new MultiDataSet(batch(4).getFeatures(0), batch(5).getLabels(0));
        Throwable expected = assertThrows(RuntimeException.class, () -> opByOp(() -> model().fit(uneven)));
        SameDiff graph = model();
        train(graph, 5);
        INDArray before = graph.getArrForVarName("weights").dup();
        Throwable thrown = assertThrows(RuntimeException.class, () -> graph.fit(uneven));
        assertEquals(expected.getClass(), thrown.getClass());
        assertEquals(before, graph.getArrForVarName("weights"));
        train(graph, 5);
        assertNotEquals(before, graph.getArrForVarName("weights"));
    }

    @Test
    void fitRunsFusedStepsWithAScoreListenerAndWithDropout() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=ops").run(Scored.class);
        assertTrue(table.contains("dense+bias"), table);
    }

    static final class Scored {
        public static void main(String[] arguments) {
            train(model(hidden -> hidden.getSameDiff().nn.dropout(hidden, 0.7)), 5, new ScoreListener());
        }
    }

    private static final class OpNames extends BaseListener {
        final List<String> names = new ArrayList<>();

        @Override
        public boolean isActive(Operation operation) {
            return true;
        }

        @Override
        public void preOpExecution(SameDiff graph, At at, SameDiffOp op, OpContext context) {
            names.add(op.getOp().opName());
            names.sort(null);
        }
    }
}
