package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import java.nio.FloatBuffer;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.bytedeco.javacpp.FloatPointer;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** When native memory is freed, and that nothing reads it afterwards. */
class LifetimeTest {
    private static final long MIB = 1 << 20;

    @Test
    void closeFreesAtOnce() {
        INDArray array = Nd4j.create(DataType.INT8, 64 * MIB);
        long before = liveBytes();
        array.close();
        array.close();
        assertTrue(liveBytes() <= before - 64 * MIB);
    }

    @Test
    void useAfterCloseIsAnException() {
        for (long columns : new long[] {2, 10_000}) {
            INDArray array = sequence(3, columns);
            INDArray row = array.getRow(1);
            array.close();
            assertTrue(row.wasClosed());
            for (INDArray closed : List.of(array, row)) {
                assertThrows(IllegalStateException.class, () -> closed.getDouble(1));
                assertThrows(IllegalStateException.class, () -> closed.putScalar(1, 1));
                assertThrows(IllegalStateException.class, () -> closed.data().pointer());
                assertThrows(IllegalStateException.class, closed::dup);
                assertRefused(IllegalStateException.class, "closed", closed::sumNumber);
                assertRefused(IllegalStateException.class, "closed", () -> closed.addi(1));
            }
        }
    }

    @Test
    void closeRacingWithOpsGivesRightResultsOrAnException() throws Exception {
        int length = 1 << 18;
        ExecutorService reader = Executors.newSingleThreadExecutor();
        try {
            for (int round = 0; round < 50; round++) {
                INDArray ones = Nd4j.ones(DataType.FLOAT, length);
                CountDownLatch reading = new CountDownLatch(1);
                Future<?> sums = reader.submit(() -> assertThrows(IllegalStateException.class, () -> {
                    while (true) {
                        reading.countDown();
                        assertEquals(length, ones.sumNumber().intValue());
                    }
                }));
                reading.await();
                ones.close();
                // Would get the same block, had it been freed.
                Nd4j.valueArrayOf(new long[] {length}, 2.0, DataType.FLOAT).close();
                sums.get();
            }
        } finally {
            reader.shutdownNow();
        }
    }

    @Test
    void pointersAndNioBuffersKeepTheMemory() {
        int length = 1 << 18;
        FloatPointer pointer =
                (FloatPointer) Nd4j.ones(DataType.FLOAT, length).data().pointer();
        INDArray closed = Nd4j.ones(DataType.FLOAT, length);
        FloatBuffer nio = closed.data().asNioFloat();
        closed.close();
        for (int i = 0; i < 3; i++) {
            System.gc();
            Nd4j.valueArrayOf(new long[] {length}, 2.0, DataType.FLOAT);
        }
        assertEquals(1, pointer.get(length - 1));
        assertEquals(1, nio.get(length - 1));
    }

    @Test
    void shapeInformationIsSharedWhileInUseAndFreedAfterwards() {
        INDArray kept = sequence(7, 11);
        INDArray source = Nd4j.create(DataType.INT8, 300_000);
        NativeMemory.reclaim();
        long before = liveBytes();
        for (int length = 1; length < source.length(); length++) {
            source.get(interval(0, length));
        }
        assertSame(kept.shapeInfoDataBuffer(), sequence(7, 11).shapeInfoDataBuffer());
        NativeMemory.reclaim();
        // All of them together take 18 MiB.
        assertTrue(liveBytes() - before < 12 * MIB);
    }

    private static long liveBytes() {
        return Nd4j.getMemoryManager().allocatedMemory(0);
    }
}
