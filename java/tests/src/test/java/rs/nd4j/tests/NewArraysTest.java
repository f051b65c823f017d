package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.bytedeco.javacpp.FloatPointer;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** Outside workspaces a new array holds zeros, however it is made and first used, and whatever its memory held. */
class NewArraysTest {
    private static final int SIDE = 256;
    private static final int LENGTH = SIDE * SIDE;

    @Test
    @SuppressWarnings("try")
    void uninitialisedArraysAndBuffersHoldZeros() {
        Map<String, IntFunction<DataBuffer>> ways = Map.of(
                "createUninitialized", n -> Nd4j.createUninitialized(FLOAT, n).data(),
                "in the default type",
                        n -> Nd4j.createUninitialized(new int[] {n}, 'f').data(),
                "detached", n -> Nd4j.createUninitializedDetached(FLOAT, n).data(),
                "ulike", n -> Nd4j.scalar(1f).broadcast(n).ulike().data(),
                "createBuffer", n -> Nd4j.createBuffer(FLOAT, n, false),
                "createSame", n -> Nd4j.getDataBufferFactory().createSame(Nd4j.createBuffer(new float[n]), false));
        ways.forEach((name, way) -> {
            for (int length : new int[] {16, 1000, LENGTH}) {
                leaveOldValues(length);
                assertArrayEquals(new float[length], way.apply(length).asFloat(), name);
                try (MemoryWorkspace none = Nd4j.getWorkspaceManager().scopeOutOfWorkspaces()) {
                    leaveOldValues(length);
                    assertArrayEquals(new float[length], way.apply(length).asFloat(), name);
                }
            }
        });
    }

    @Test
    void soDoSmallOnesInTheChunksOfCollectedArrays() {
        for (int i = 0; i < 1000; i++) {
            Nd4j.valueArrayOf(new long[] {256}, 42, FLOAT);
        }
        NativeMemory.reclaim();
        leaveOldValues(LENGTH);
        for (int i = 0; i < 1000; i++) {
            assertArrayEquals(
                    new float[256], Nd4j.createUninitialized(FLOAT, 256).toFloatVector());
        }
    }

    @Test
    void whatIsNotWrittenFirstStaysZero() {
        assertOnes(0, array -> new FloatPointer(array.data().pointer()).put(0, 0f));
        assertOnes(1, array -> array.putScalar(0, 1));
        assertOnes(3, array -> array.data().setData(new float[] {1, 1, 1}));
        assertOnes(
                3,
                array -> Nd4j.getMemoryManager()
                        .memcpy(array.data(), Nd4j.ones(FLOAT, 3).data()));
        assertOnes(SIDE, array -> array.getRow(0).assign(Nd4j.ones(FLOAT, SIDE)));
        assertOnes(
                LENGTH - 1, array -> array.ravel().get(interval(0, LENGTH - 1)).assign(1));
        INDArray ones = Nd4j.ones(FLOAT, SIDE, SIDE);
        long[] sameRowAgain = {0, 1};
        assertOnes(
                SIDE,
                array -> Nd4j.create(array.data(), array.shape(), sameRowAgain, 0, 'c')
                        .assign(ones));
    }

    @Test
    void whatIsWrittenWholeKeepsItsValues() {
        INDArray ones = Nd4j.ones(FLOAT, SIDE, SIDE);
        assertOnes(LENGTH, array -> array.assign(ones));
        assertOnes(LENGTH, array -> array.assign(1));
        assertOnes(LENGTH, array -> ones.muli(1, array.transpose()));
        assertOnes(LENGTH, array -> array.data().setData(ones.data().asFloat()));
        assertOnes(LENGTH, array -> Nd4j.getMemoryManager().memcpy(array.data(), ones.data()));
    }

    @Test
    void anOpThatReadsItsOutputFindsZeros() {
        INDArray column = Nd4j.ones(FLOAT, SIDE, 1);
        assertOnes(LENGTH, array -> array.addi(1));
        assertOnes(LENGTH, array -> Nd4j.gemm(column, column, array, false, true, 1, 1));
        assertOnes(
                LENGTH,
                array -> Nd4j.exec(op("matmul", array, column, column.transpose())
                        .addFloatingPointArguments(1.0, 1.0)
                        .build()));
    }

    @Test
    void anOutputThatTheOpDoesNotWriteStaysZero() {
        INDArray ones = Nd4j.ones(FLOAT, SIDE, SIDE);
        DynamicCustomOp.DynamicCustomOpsBuilder identity =
                DynamicCustomOp.builder("identity").addInputs(ones);
        assertOnes(
                0,
                surplus -> Nd4j.exec(identity.addOutputs(ones.ulike(), surplus).build()));
        assertOnes(
                0,
                array -> assertThrows(
                        RuntimeException.class,
                        () -> Nd4j.exec(
                                op("add", array, ones, Nd4j.ones(FLOAT, 3)).build())));
    }

    @Test
    void zerosNeverReplaceWhatAnotherThreadWrote() throws Exception {
        int threads = 4;
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (int round = 0; round < 100; round++) {
                leaveOldValues(threads * LENGTH);
                INDArray array = Nd4j.createUninitialized(FLOAT, threads, LENGTH);
                CyclicBarrier start = new CyclicBarrier(threads);
                List<Callable<INDArray>> writers = new ArrayList<>();
                for (int thread = 0; thread < threads; thread++) {
                    int row = thread;
                    writers.add(() -> {
                        start.await();
                        return array.putScalar(row, LENGTH - 1, 1);
                    });
                }
                for (Future<INDArray> writer : pool.invokeAll(writers)) {
                    writer.get();
                }
                assertEquals(threads, array.sumNumber().intValue());
                array.close();
            }
        } finally {
            pool.shutdownNow();
        }
    }

    /** After this first use, a new matrix starts with so many ones, and holds zeros after them. */
    private static void assertOnes(int count, Consumer<INDArray> firstUse) {
        leaveOldValues(LENGTH);
        INDArray array = Nd4j.createUninitialized(FLOAT, SIDE, SIDE);
        firstUse.accept(array);
        float[] expected = new float[LENGTH];
        Arrays.fill(expected, 0, count, 1);
        assertArrayEquals(expected, array.data().asFloat());
    }

    private static void leaveOldValues(int length) {
        List<INDArray> old = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            old.add(Nd4j.valueArrayOf(new long[] {length}, 42, FLOAT));
        }
        Nd4j.getMemoryManager().purgeCaches();
        old.forEach(INDArray::close);
    }

    private static DynamicCustomOp.DynamicCustomOpsBuilder op(String name, INDArray output, INDArray... inputs) {
        return DynamicCustomOp.builder(name).addInputs(inputs).addOutputs(output);
    }
}
