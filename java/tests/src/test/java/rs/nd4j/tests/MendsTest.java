package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Expect.vector;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.imports.converters.DifferentialFunctionClassHolder;
import org.nd4j.imports.descriptors.tensorflow.TensorflowDescriptorParser;
import org.nd4j.ir.OpDescriptorHolder;
import org.nd4j.ir.OpNamespace.OpDescriptorList;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArray;
import org.nd4j.linalg.api.ops.random.custom.RandomPoisson;
import org.nd4j.linalg.factory.Nd4j;

/** Ops that nd4j-api builds, saves or loads wrongly give the results that their callers mean. */
class MendsTest {
    private final SameDiff graph = SameDiff.create();

    /** The backend reads them itself on today's Java. */
    @Test
    void opDefinitionsAreThoseThatProtocolBuffersParses() throws IOException {
        Nd4j.getExecutioner().getCustomOperations();
        OpDescriptorList parsed = OpDescriptorHolder.nd4jOpList();
        assertEquals(parsed, OpDescriptorHolder.opList());
        assertEquals(parsed.getOpList(0), OpDescriptorHolder.descriptorForOpName("Assert"));
    }

    @Test
    void tensorFlowsDefinitionsAreAllThere() {
        DifferentialFunctionClassHolder holder = DifferentialFunctionClassHolder.getInstance();
        assertEquals("MatMul", holder.getOpDefByTensorflowName("MatMul").getName());
        assertEquals(TensorflowDescriptorParser.opDescs().size(), holder.getCountTotalTfOps());
    }

    @Test
    void layerNormOfArraysAddsItsBiasAndLeavesItAlone() {
        INDArray bias = vector(10, 20);
        INDArray result = Nd4j.nn().layerNorm(matrix(1, -5, 5), vector(0, 0), bias, true, 1);
        assertArray(result, "DOUBLE[1, 2]", 10, 20);
        assertArray(bias, "DOUBLE[2]", 10, 20);
    }

    @Test
    void bilinearResizingOfArraysMakesItsOutput() {
        assertArray(
                Nd4j.image().resizeBiLinear(sequence(1, 1, 2, 1), 1, 3, true, false), "FLOAT[1, 1, 3, 1]", 0, 0.5, 1);
    }

    @Test
    void poissonDrawsDifferButFollowTheSeed() {
        Nd4j.getRandom().setSeed(5);
        INDArray first = poisson();
        assertNotEquals(first, poisson());
        Nd4j.getRandom().setSeed(5);
        assertEquals(first, poisson());
    }

    @Test
    void anImportedProductDoesNotAddToItsLastResult() {
        product("gemm", 2, 1);
        product("matMul", 0, 1);
        for (int run = 0; run < 4; run++) {
            assertArray(graph.outputSingle(Map.of(), "gemm"), "DOUBLE[1, 1]", 22);
            assertArray(graph.outputSingle(Map.of(), "matMul"), "DOUBLE[1, 1]", 11);
        }
    }

    @Test
    void aProgramsOwnAlphaAndBetaKeepTheirMeaning() {
        INDArray out = matrix(1, 100);
        Nd4j.exec(new Mmul(matrix(1, 1, 2), matrix(2, 3, 4), out, 0, 1, null));
        assertArray(out, "DOUBLE[1, 1]", 100);
    }

    @Test
    void tensorMmulSumsOverAllItsAxes() {
        SDVariable left = graph.constant(sequence(2, 2, 2));
        SDVariable right = graph.constant(sequence(2, 2, 1));
        assertArray(graph.tensorMmul(left, right, new int[] {1, 2}, 0, 1).eval(), "FLOAT[2, 1]", 14, 38);
    }

    @Test
    void repeatKeepsItsAxisThroughSaving() throws IOException {
        graph.repeat("y", graph.var("x", sequence(2, 2)), graph.constant(Nd4j.createFromArray(2, 1)), 1);
        assertArray(reloaded(graph).outputSingle(Map.of(), "y"), "FLOAT[2, 3]", 0, 0, 1, 2, 2, 3);
    }

    @Test
    void upsamplingByOneFactorGrowsBothAxes() {
        SDVariable grown = graph.cnn.upsampling2d(graph.constant(sequence(1, 1, 1, 2)), 2);
        assertArray(grown.eval(), "FLOAT[1, 1, 2, 4]", 0, 0, 1, 1, 0, 0, 1, 1);
    }

    @Test
    void aTensorArrayIsJoinedAfterItsWrites() {
        TensorArray list = graph.tensorArray(DataType.DOUBLE);
        SDVariable slow = graph.constant(vector(3)).add(1).mul(2).neg();
        SDVariable flow = list.write(list.write(graph.constant(0f), 0, graph.constant(vector(1, 2))), 1, slow);
        assertArray(list.concat(flow).eval(), "DOUBLE[3]", 1, 2, -8);
    }

    @Test
    void aVarianceKeepsItsBiasFlagThroughSavingTwice() throws IOException {
        SDVariable x = graph.var("x", vector(1, 3));
        graph.variance("biased", x, false);
        graph.variance("corrected", x, true);
        SameDiff loaded = reloaded(reloaded(graph));
        assertArray(loaded.outputSingle(Map.of(), "biased"), "DOUBLE[]", 1);
        assertArray(loaded.outputSingle(Map.of(), "corrected"), "DOUBLE[]", 2);
    }

    /** With weights of zero, each gate is a half: the cell halves its state, whatever the last output was. */
    @Test
    void anLstmLayerTellsItsTwoStatesApart() throws IOException {
        LSTMLayerWeights weights = LSTMLayerWeights.builder()
                .weights(graph.var("w", Nd4j.zeros(DataType.DOUBLE, 1, 4)))
                .rWeights(graph.var("r", Nd4j.zeros(DataType.DOUBLE, 1, 4)))
                .build();
        LSTMLayerConfig lastCell = LSTMLayerConfig.builder()
                .lstmdataformat(LSTMDataFormat.TNS)
                .retFullSequence(false)
                .retLastC(true)
                .build();
        SDVariable x = graph.constant(Nd4j.zeros(DataType.DOUBLE, 1, 1, 1));
        SDVariable cell = graph.constant(matrix(1, 3));
        SDVariable output = graph.constant(matrix(1, 7));
        graph.rnn.lstmLayer(new String[] {"cell"}, x, cell, output, null, weights, lastCell);
        assertArray(reloaded(graph).outputSingle(Map.of(), "cell"), "DOUBLE[1, 1]", 1.5);
        assertArray(graph.outputSingle(Map.of(), "cell"), "DOUBLE[1, 1]", 1.5);
    }

    private static INDArray poisson() {
        return Nd4j.exec(new RandomPoisson(Nd4j.createFromArray(50), Nd4j.createFromArray(20f)))[0];
    }

    /** With the float arguments that the ONNX importer gives it. */
    private void product(String name, double alpha, double beta) {
        SDVariable product = graph.constant(matrix(1, 1, 2)).mmul(graph.constant(matrix(2, 3, 4)));
        Mmul op = (Mmul) graph.getVariableOutputOp(product.name());
        Arrays.stream(op.tArgs()).forEach(op::removeTArgument);
        op.addTArgument(alpha, beta);
        graph.identity(name, product.add(0));
    }

    private static SameDiff reloaded(SameDiff graph) throws IOException {
        return SameDiff.fromFlatBuffers(graph.asFlatBuffers(false));
    }
}
