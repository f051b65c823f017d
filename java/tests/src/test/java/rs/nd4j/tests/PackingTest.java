package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;
import rs.nd4j.ffi.Natives;
import rs.nd4j.memory.NativeMemory;

/** Products keep packed weights, which are never stale and die with their array. */
class PackingTest {
    private static final int SIDE = 256;
    private static final int ROWS = 16;

    private final INDArray input = integers(ROWS, SIDE).addi(1);

    @BeforeEach
    void dropOtherTestsPackings() {
        Natives.dropAllPackings();
    }

    @TestFactory
    Stream<DynamicTest> aProductSeesEveryWrite() {
        Map<String, ThrowingConsumer<INDArray>> writes = new LinkedHashMap<>();
        writes.put("putScalar", w -> w.putScalar(3, 5, 100));
        writes.put("putScalar in a view", w -> w.getColumn(7).putScalar(2, 100));
        writes.put("put", w -> w.put(3, 5, Nd4j.scalar(100f)));
        writes.put("put by indexes", w -> w.get(NDArrayIndex.interval(2, 4)).assign(100));
        writes.put("putRow", w -> w.putRow(3, Nd4j.valueArrayOf(SIDE, 100)));
        writes.put(
                "short arithmetic",
                w -> w.getRow(3).get(NDArrayIndex.interval(8, 16)).addi(1));
        writes.put("assign", w -> w.assign(other()));
        writes.put("addi", w -> w.addi(other()));
        writes.put("scalar op", w -> w.muli(2));
        writes.put("row op", w -> w.addiRowVector(Nd4j.ones(SIDE)));
        writes.put("op object", w -> Transforms.sign(w, false));
        writes.put(
                "random op", w -> Nd4j.getDistributions().createBinomial(1, 0.5).sample(w));
        writes.put("product", w -> Nd4j.eye(SIDE).mmuli(other(), w));
        writes.put("sort", w -> Nd4j.sort(w, 1, true));
        writes.put("shuffle", w -> Nd4j.shuffle(w, 1));
        writes.put(
                "average",
                w -> Nd4j.averageAndPropagate(new INDArray[] {w, other().muli(2).addi(w)}));
        writes.put(
                "in-place op",
                w -> Nd4j.exec(DynamicCustomOp.builder("square")
                        .addInputs(w)
                        .callInplace(true)
                        .build()));
        writes.put("op that changes its input", w -> Nd4j.getExecutioner().thresholdEncode(w, 2));
        writes.put("axpy", w -> Nd4j.getBlasWrapper().level1().axpy(w.length(), 2, other(), w));
        writes.put("swap", w -> Nd4j.getBlasWrapper().level1().swap(w.getRow(0), w.getRow(1)));
        writes.put("a buffer's put", w -> w.data().put(9, 100L));
        writes.put("a buffer's setData", w -> w.data().setData(other().data().asFloat()));
        writes.put("a buffer's assign", w -> w.data().assign(other().data()));
        writes.put("a buffer's read", PackingTest::readOtherInto);
        writes.put("reallocate", w -> w.data().reallocate(w.length()).put(9, 100f));
        writes.put("another buffer", w -> w.setData(other().data()));
        writes.put("memcpy", w -> Nd4j.getMemoryManager().memcpy(w.data(), other().data()));
        writes.put("memset", w -> Nd4j.getMemoryManager().memset(w));
        writes.put("pointer", w -> ((FloatPointer) w.data().pointer()).put(9, 100));
        writes.put("indexer", w -> ((FloatIndexer) w.data().indexer()).put(9, 100));
        writes.put("asNio", w -> w.data().asNioFloat().put(9, 100));
        return writes.entrySet().stream().map(write -> dynamicTest(write.getKey(), () -> assertSeen(write.getValue())));
    }

    @Test
    void aFailedOpCountsAsAWrite() {
        INDArray weights = other();
        assertKept(weights);
        DynamicCustomOp misfit = DynamicCustomOp.builder("add")
                .addInputs(input, input)
                .addOutputs(weights)
                .build();
        assertThrows(RuntimeException.class, () -> Nd4j.exec(misfit));
        assertEquals(0, NativeMemory.packedBytes());
    }

    @Test
    void nothingIsKeptOfAnExposedBuffer() {
        INDArray weights = other();
        FloatPointer pointer = (FloatPointer) weights.data().pointer();
        INDArray wrapped = Nd4j.create(Nd4j.createBuffer(pointer, weights.length(), DataType.FLOAT), SIDE, SIDE);
        assertNotKept(weights);
        assertNotKept(wrapped);
        assertKept(weights.dup());
    }

    @Test
    void norOfAWorkspace() {
        try (MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("packing")) {
            INDArray weights = other().dup();
            assertEquals(workspace, weights.data().getParentWorkspace());
            assertNotKept(weights);
        }
    }

    @Test
    void norOfValuesThatAreUsedOnce() {
        INDArray weights = other();
        for (int i = 0; i < 3; i++) {
            Nd4j.matmul(input.dup(), weights.addi(1));
            assertEquals(0, NativeMemory.packedBytes());
        }
    }

    @Test
    void packingsDieWithTheirArray() throws Exception {
        INDArray weights = other().dup();
        assertKept(weights);
        weights.close();
        assertEquals(0, NativeMemory.packedBytes());

        ChildJvm.quick().run(DropWeights.class);
    }

    @Test
    void packingsAreLiveAndGoBeforeAnAllocationIsRefused() {
        INDArray weights = other();
        assertKept(weights);
        assertTrue(NativeMemory.liveBytes() >= NativeMemory.packedBytes() + weights.length() * Float.BYTES);
        assertThrows(OutOfMemoryError.class, () -> Nd4j.create(DataType.INT8, 1L << 50));
        assertEquals(0, NativeMemory.packedBytes());
        assertKept(weights);
    }

    @Test
    void packingsGiveWayOnASmallMachine() throws Exception {
        ChildJvm.quick("-XX:MaxRAM=512m", "-Xmx64m", "-Dorg.bytedeco.javacpp.maxphysicalbytes=0")
                .run(HalfFull.class);
    }

    @Test
    void ordinaryUseExposesNoWeights(@TempDir Path folder) throws Exception {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .list()
                .layer(new DenseLayer.Builder().nIn(SIDE).nOut(SIDE).build())
                .build());
        network.init();
        network.setParams(network.params().mul(2));
        network.output(input);
        File zip = folder.resolve("network.zip").toFile();
        ModelSerializer.writeModel(network, zip, true);
        assertKept(rowMajorWeights(network));
        assertKept(rowMajorWeights(ModelSerializer.restoreMultiLayerNetwork(zip)));

        INDArray weights = other();
        assertNotEquals("", weights.toString());
        SameDiff graph = SameDiff.create();
        graph.var("w", weights);
        File flat = folder.resolve("graph.fb").toFile();
        graph.save(flat, false);
        File npy = folder.resolve("weights.npy").toFile();
        Nd4j.writeAsNumpy(weights, npy);
        assertKept(weights);
        assertKept(SameDiff.load(flat, false).getArrForVarName("w"));
        assertKept(Nd4j.createFromNpyFile(npy));
        assertKept(Nd4j.create(weights.toFloatMatrix()));
    }

    private void assertSeen(ThrowingConsumer<INDArray> write) throws Throwable {
        INDArray weights = integers(SIDE, SIDE);
        INDArray before = assertKept(weights);
        write.accept(weights);
        INDArray expected = product(weights.dup());
        assertNotEquals(before, expected);
        for (int i = 0; i < 3; i++) {
            assertEquals(expected, product(weights));
        }
    }

    private INDArray assertKept(INDArray weights) {
        Natives.dropAllPackings();
        product(weights);
        product(weights);
        INDArray result = product(weights);
        assertTrue(NativeMemory.packedBytes() > 0);
        Reference.reachabilityFence(weights);
        return result;
    }

    private void assertNotKept(INDArray weights) {
        for (int i = 0; i < 3; i++) {
            product(weights);
        }
        assertEquals(0, NativeMemory.packedBytes());
        Reference.reachabilityFence(weights);
    }

    /** Of a new input each time, so that only the weights can be kept. */
    private INDArray product(INDArray weights) {
        return input.dup().mmul(weights, 'c');
    }

    private static INDArray rowMajorWeights(MultiLayerNetwork network) {
        return network.getParam("0_W").transpose();
    }

    private static void readOtherInto(INDArray weights) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        other().data().write(new DataOutputStream(bytes));
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
        DataBuffer.AllocationMode mode = DataBuffer.AllocationMode.valueOf(in.readUTF());
        weights.data().read(in, mode, in.readLong(), DataType.valueOf(in.readUTF()));
    }

    private static INDArray other() {
        return integers(SIDE, SIDE).addi(3);
    }

    /** Small ones, whose products are exact. */
    private static INDArray integers(int rows, int columns) {
        return Nd4j.arange(rows * columns).castTo(DataType.FLOAT).fmodi(7).reshape(rows, columns);
    }

    /** Holds 256 MiB of weights, whose packings cannot all fit beside them. Its products allocate no array. */
    static final class HalfFull {
        public static void main(String[] args) {
            INDArray[] layers =
                    Stream.generate(() -> Nd4j.ones(1024, 1024)).limit(64).toArray(INDArray[]::new);
            INDArray rows = Nd4j.ones(ROWS, 1024);
            INDArray result = rows.ulike();
            long most = 0;
            for (int pass = 0; pass < 3; pass++) {
                for (INDArray weights : layers) {
                    assertEquals(1024, rows.mmuli(weights, result).getFloat(0));
                    most = Math.max(most, NativeMemory.packedBytes());
                }
            }
            assertTrue(most > 0 && most < 192 << 20, most + " bytes of packings");
        }
    }

    static final class DropWeights {
        public static void main(String[] args) throws Exception {
            new PackingTest().assertKept(other());
            Await.until(() -> {
                System.gc();
                return NativeMemory.packedBytes() == 0;
            });
        }
    }
}
