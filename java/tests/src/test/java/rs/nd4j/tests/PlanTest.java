package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Plans.assertAgree;
import static rs.nd4j.tests.Plans.bothWays;
import static rs.nd4j.tests.Plans.opByOp;
import static rs.nd4j.tests.Plans.steps;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.listeners.impl.ScoreListener;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.api.ops.random.custom.RandomNormal;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Sgd;
import rs.nd4j.Nd4jRust;
import rs.nd4j.memory.NativeMemory;

class PlanTest {
    private static final int WIDTH = 64;

    private final SameDiff sd = SameDiff.create();
    private final SDVariable x = sd.placeHolder("x", DataType.FLOAT, -1, WIDTH);
    private Map<String, INDArray> inputs;

    @BeforeEach
    void seed() {
        Nd4j.getRandom().setSeed(18);
        inputs = Map.of("x", uniform(5, WIDTH));
    }

    private static INDArray uniform(long... shape) {
        return Nd4j.rand(DataType.FLOAT, shape).subi(0.5);
    }

    private SDVariable dense(SDVariable input) {
        return input.mmul(sd.var(uniform(WIDTH, WIDTH))).add(sd.var(uniform(WIDTH)));
    }

    private SDVariable normalised(SDVariable input) {
        SDVariable centred = input.sub(input.mean(true, -1));
        SDVariable deviation = sd.math.sqrt(centred.pow(2).mean(true, -1).add(1e-5));
        return centred.div(deviation).mul(sd.var(uniform(WIDTH))).add(sd.var(uniform(WIDTH)));
    }

    /** As an exporter writes it: for any batch and length, and with layer norm and GELU in parts. */
    private SDVariable encoder() {
        SDVariable tokens = sd.placeHolder("tokens", DataType.FLOAT, -1, -1, WIDTH);
        SDVariable mask = sd.placeHolder("mask", DataType.FLOAT, -1, 1, 1, -1);
        SDVariable sizes = sd.slice(tokens.shape(), new int[] {0}, 2);
        SDVariable split = sd.concat(0, sizes, sd.constant(Nd4j.createFromArray(4L, WIDTH / 4)));
        Supplier<SDVariable> project = () -> sd.reshape(dense(tokens), split);
        SDVariable scores = project.get().permute(0, 2, 1, 3).mmul(project.get().permute(0, 2, 3, 1));
        SDVariable heads =
                sd.nn.softmax(scores.div(4).add(mask), -1).mmul(project.get().permute(0, 2, 1, 3));
        SDVariable attended = normalised(
                dense(sd.reshape(heads.permute(0, 2, 1, 3), tokens.shape())).add(tokens));
        SDVariable hidden = dense(attended);
        return hidden.mul(sd.math.erf(hidden.div(Math.sqrt(2))).add(1)).mul(0.5);
    }

    private static Map<String, INDArray> sentences(int batch, int length) {
        return Map.of("tokens", uniform(batch, length, WIDTH), "mask", uniform(batch, 1, 1, length));
    }

    private SDVariable convolved(SDVariable images, SDVariable weights) {
        Conv2DConfig config =
                Conv2DConfig.builder().kH(3).kW(3).paddingMode(PaddingMode.SAME).build();
        Supplier<SDVariable> parameter = () -> sd.var(uniform(32).addi(1));
        SDVariable sums = sd.cnn.conv2d(images, weights, config);
        return sd.nn.batchNorm(
                sums, sd.var("mean", uniform(32)), parameter.get(), parameter.get(), parameter.get(), 1e-3, 1);
    }

    @Test
    void anEncoderIsFusedAndCopiesNothing() {
        SDVariable y = encoder();
        assertEquals(
                "dense+bias dense+bias dense+bias attention+mask dense+bias+residual normalise_rows dense+bias+gelu",
                steps(y, sentences(2, 7)));
        bothWays(y, sentences(2, 7));
        assertTrue(Nd4jRust.drawPlan(sd, sentences(1, 3), y.name()).contains("-> step"));
    }

    @Test
    void everyChangeToFoldedWeightsIsSeen() {
        SDVariable images = sd.placeHolder("images", DataType.FLOAT, -1, 32, -1, -1);
        SDVariable weights = sd.constant(uniform(3, 3, 32, 32));
        SDVariable block = sd.nn.relu(convolved(images, weights).add(images), 0);
        SDVariable y =
                sd.cnn.maxPooling2d(block, Pooling2DConfig.builder().kH(2).kW(2).build());
        Map<String, INDArray> batch = Map.of("images", uniform(2, 32, 9, 9));
        assertEquals("convolve+bias+residual+relu maxpool2d", steps(y, batch));
        List<Runnable> changes = List.of(
                () -> weights.getArr().muli(2),
                () -> weights.getArr().putScalar(new int[] {1, 1, 0, 0}, 50),
                () -> weights.getArr().slice(2).assign(0.1),
                () -> weights.setArray(uniform(3, 3, 32, 32)),
                () -> sd.getVariable("mean").getArr().addi(1),
                () -> weights.getArr().data().asNioFloat().put(7, 30));
        for (Runnable change : changes) {
            // Weights are kept, and then packed, only once they have been seen unchanged.
            for (int call = 0; call < 4; call++) {
                sd.output(batch, y.name());
            }
            INDArray before = bothWays(y, batch);
            change.run();
            assertNotEquals(before, bothWays(y, batch));
        }
    }

    @Test
    void editsAndNewConstantsAreSeen() {
        SDVariable factor = sd.constant(2f);
        SDVariable product = dense(x).mul(factor);
        SDVariable y = sd.nn.softmax("y", product, 1);
        INDArray first = bothWays(y, inputs);
        INDArray copy = first.dup();
        factor.getArr().assign(3);
        assertNotEquals(first, bothWays(y, inputs));
        DynamicCustomOp softmax = (DynamicCustomOp) sd.getVariableOutputOp("y");
        sd.replaceArgFor(0, x, softmax);
        assertEquals("softmax", steps(y, inputs));
        bothWays(y, inputs);
        y.rename("old");
        assertEquals("TransformStrict.exp", steps(sd.math.exp("y", x), inputs));
        assertEquals(copy, first);
    }

    /** Such a graph is compared with its plan while that runs. */
    @Test
    void anEditOfALargeGraphIsSeenAndCostsNoRandomNumbers() {
        SDVariable y = sd.nn.dropout(x, 0.5);
        for (int layer = 0; layer < 300; layer++) {
            y = y.add(x);
        }
        SDVariable sums = sd.cumsum(y, false, false, 0);
        String name = sums.name();
        sd.outputSingle(inputs, name);
        sd.replaceArgFor(1, x.neg(), sd.getVariableOutputOp(y.name()));
        Nd4j.getRandom().setSeed(3);
        INDArray planned = sd.outputSingle(inputs, name);
        Nd4j.getRandom().setSeed(3);
        assertAgree(opByOp(() -> sd.outputSingle(inputs, name)), planned, "after the edit");
        assertTrue(Plans.steps(sums, inputs).contains("cumsum"));
    }

    @Test
    void everyWayToAskForOutputsUsesThePlan() {
        SDVariable hidden = dense(x);
        SDVariable y = sd.nn.tanh("y", hidden);
        sd.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(0.1))
                .dataSetFeatureMapping("x")
                .markLabelsUnused()
                .build());
        List<Runnable> calls = List.of(
                () -> y.eval(inputs),
                () -> sd.outputSingle(inputs, "y"),
                () -> sd.output(inputs, "y"),
                () -> sd.output(inputs, List.of("y")),
                () -> sd.batchOutput().inputs(inputs).output("y").output(),
                () -> sd.output(new DataSet(inputs.get("x"), null), "y"));
        for (Runnable call : calls) {
            sd.getSessions().clear();
            call.run();
            // Op by op, a session holds every result.
            String held = sd.getSessions()
                    .values()
                    .iterator()
                    .next()
                    .getNodeValueOutputs()
                    .keySet()
                    .toString();
            assertFalse(held.contains('"' + hidden.name() + '"'), "call " + calls.indexOf(call) + ": " + held);
        }
        sd.getSessions().clear();
        Plans.opByOp(() -> y.eval(inputs));
        assertTrue(sd.getSessions()
                .values()
                .iterator()
                .next()
                .getNodeValueOutputs()
                .keySet()
                .toString()
                .contains('"' + hidden.name() + '"'));
    }

    @Test
    void resultsLieInNoWorkspace() {
        SDVariable y = dense(x);
        try (MemoryWorkspace scope = Nd4j.getWorkspaceManager().getAndActivateWorkspace("plans")) {
            assertFalse(bothWays(y, inputs).isAttached(), scope.getId());
        }
    }

    @Test
    void placeholdersAreCastAndMayHaveAnyStrides() {
        bothWays(dense(x), Map.of("x", uniform(WIDTH, 3).castTo(DataType.DOUBLE).transpose()));
        bothWays(x.reshape(-1, 8).add(1), Map.of("x", uniform(WIDTH, 3).transpose()));
    }

    @Test
    void intermediateResultsCanStillBeAskedFor() {
        SDVariable hidden = dense(x);
        SDVariable y = sd.math.tanh(hidden);
        INDArray result = sd.outputSingle(inputs, y.name());
        assertSame(result, y.getArr());
        INDArray asked = hidden.getArr();
        assertAgree(sd.outputSingle(inputs, hidden.name()), asked, "hidden");
    }

    @Test
    void randomOpsDrawAfreshFromTheSameStream() {
        SDVariable y = new RandomNormal(sd, x.shape(), 0, 1).outputVariable().add(x);
        steps(y, inputs);
        Supplier<List<INDArray>> twice = () -> {
            Nd4j.getRandom().setSeed(3);
            return List.of(sd.outputSingle(inputs, y.name()), sd.outputSingle(inputs, y.name()), uniform(4));
        };
        List<INDArray> planned = twice.get();
        assertNotEquals(planned.get(0), planned.get(1));
        assertEquals(opByOp(twice), planned);
    }

    @Test
    void gradientsUsePlans() {
        sd.setLossVariables(sd.math.tanh(dense(x)).sum());
        INDArray planned = sd.calculateGradients(inputs, "x").get("x");
        assertAgree(opByOp(() -> sd.calculateGradients(inputs, "x").get("x")), planned, "x");
        assertTrue(steps(sd.grad("x"), inputs).contains("dense+bias"));
    }

    @Test
    void trainingIsSeen() {
        SDVariable y = sd.math.tanh(dense(x));
        sd.setLossVariables(y.sum());
        sd.setTrainingConfig(TrainingConfig.builder()
                .updater(new Sgd(0.1))
                .dataSetFeatureMapping("x")
                .markLabelsUnused()
                .build());
        for (int step = 0; step < 3; step++) {
            INDArray before = bothWays(y, inputs);
            assertEquals(before, bothWays(y, inputs));
            sd.fit(new MultiDataSet(new INDArray[] {inputs.get("x")}, null));
            assertNotEquals(before, bothWays(y, inputs));
        }
    }

    @Test
    void nanAndInfinityPassThroughFusedSteps() {
        INDArray wild = inputs.get("x").putScalar(0, 0, Float.NaN).putScalar(1, 1, Float.NEGATIVE_INFINITY);
        for (SDVariable y : List.of(
                sd.nn.relu(dense(x), 0), normalised(x), sd.math.max(x.mul(2), x).add(1))) {
            bothWays(y, Map.of("x", wild));
        }
    }

    @Test
    void anErrorKeepsItsTypeAndNamesTheOpAndTheVariable() {
        SDVariable indices = sd.placeHolder("indices", DataType.INT64, -1);
        sd.gather("picked", x, indices, 0).mmul("product", x);
        Map<String, String> culprits = Map.of("picked", "gather", "product", "matmul");
        culprits.forEach((variable, op) -> {
            Map<String, INDArray> bad =
                    Map.of("x", inputs.get("x"), "indices", Nd4j.createFromArray(op.equals("gather") ? 99L : 0L));
            Supplier<RuntimeException> call =
                    () -> assertThrows(RuntimeException.class, () -> sd.output(bad, variable));
            RuntimeException thrown = call.get();
            assertTrue(thrown.getMessage().contains("op [" + op + "] for variable \"" + variable), thrown.getMessage());
            assertEquals(opByOp(call).getClass(), thrown.getClass());
        });
    }

    @Test
    void aGraphWithoutAPlanSaysWhy() {
        SDVariable branch = sd.ifCond(graph -> x.sum().gt(0), graph -> x.add(1), graph -> x.sub(1));
        assertTrue(Nd4jRust.describePlan(sd, inputs, branch.name()).contains("it is control flow"));
        SDVariable y = dense(x);
        assertEquals("No plan: variable \"x\" has no array\n", Nd4jRust.describePlan(sd, Map.of(), y.name()));
        sd.addListeners(new ScoreListener());
        assertEquals("No plan: the graph has listeners\n", Nd4jRust.describePlan(sd, inputs, y.name()));
    }

    @Test
    void eightThreadsServeAThousandShapesFromOneCopyOfTheWeights() throws Exception {
        SDVariable y = encoder();
        Map<String, INDArray> largest = sentences(25, 40);
        INDArray expected = opByOp(() -> sd.outputSingle(largest, y.name()));
        long packedBefore = NativeMemory.packedBytes();
        List<Callable<Void>> requests = new ArrayList<>();
        for (int shape = 0; shape < 1000; shape++) {
            int batch = 1 + shape % 25;
            int length = 1 + shape / 25;
            requests.add(() -> {
                // Each sentence is attended to by itself.
                Map<String, INDArray> request = sentences(batch, length);
                INDArray result = sd.outputSingle(request, y.name());
                Map<String, INDArray> last = Map.of(
                        "tokens", Nd4j.expandDims(request.get("tokens").slice(batch - 1), 0),
                        "mask", Nd4j.expandDims(request.get("mask").slice(batch - 1), 0));
                assertAgree(sd.outputSingle(last, y.name()).slice(0), result.slice(batch - 1), batch + " x " + length);
                return null;
            });
        }
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            for (Future<Void> answer : threads.invokeAll(requests)) {
                answer.get();
            }
        } finally {
            threads.shutdown();
        }
        assertAgree(expected, sd.outputSingle(largest, y.name()), "afterwards");
        // Each of the five weights may be packed as either factor of its product.
        assertTrue(NativeMemory.packedBytes() - packedBefore <= 2 * 5 * (WIDTH + 8) * WIDTH * Float.BYTES);
    }

    @Test
    void theOpTableShowsStepsAndPlansGoWithTheirGraph() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=shapes").run(Serving.class);
        ChildJvm.assertLine("3 .*\\Qdense+tanh FLOAT[1,2048] FLOAT[2048,2048] -> FLOAT[1,2048]\\E", table);
        ChildJvm.assertLine("3 .*\\(plan overhead\\)", table);
    }

    static final class Serving {
        public static void main(String[] args) throws Exception {
            INDArray weights = Nd4j.ones(2048, 2048);
            long before = Nd4jRust.liveBytes();
            long derived = weights.length() * Float.BYTES;
            assertTrue(serve(weights) >= before + derived);
            Await.until(() -> {
                System.gc();
                return Nd4jRust.liveBytes() < before + derived;
            });
            assertEquals(1, weights.getDouble(0));
        }

        /** The live bytes while the graph holds its derived weights. */
        private static long serve(INDArray weights) {
            SameDiff graph = SameDiff.create();
            SDVariable input = graph.placeHolder("x", DataType.FLOAT, 1, 2048);
            graph.math.tanh("y", input.mmul(graph.constant(weights).mul(2)));
            for (int call = 0; call < 3; call++) {
                graph.output(Map.of("x", Nd4j.ones(1, 2048)), "y");
            }
            long live = Nd4jRust.liveBytes();
            assertTrue(graph.hasVariable("y"));
            return live;
        }
    }
}
