package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Footprint.MIB;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** Memory that a program no longer needs goes back to the system. The program ends the periods, to save waiting. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Elsewhere the system's allocator decides when small blocks go back")
class GivingBackTest {
    private static final long BURST = 200 * MIB;

    @Test
    void afterBurstsAndBesideIdleThreads() throws Exception {
        // The heap is resident from the start, so that it adds nothing to the growth.
        ChildJvm.quick("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch").report(Program.class);
    }

    static final class Program {
        public static void main(String[] arguments) throws Exception {
            Footprint footprint = new Footprint();
            closedBurst(footprint, 10 * MIB);
            closedBurst(footprint, 8 << 10);
            droppedBurst(footprint);
            idleThreads();
        }

        /** Some arrays survive, so that the freed memory is not all at the end of a heap. */
        private static void closedBurst(Footprint footprint, long arrayBytes) {
            List<INDArray> arrays = burst(arrayBytes);
            for (int i = 1; i <= arrays.size(); i++) {
                if (i % 100 != 0) {
                    arrays.get(i - 1).close();
                }
            }
            for (int period = 0; period < 3; period++) {
                passLightPeriod();
            }
            assertBack("A burst of closed arrays of " + arrayBytes + " bytes", footprint);
            Reference.reachabilityFence(arrays);
        }

        private static void droppedBurst(Footprint footprint) throws Exception {
            List<INDArray> arrays = burst(10 * MIB);
            NativeMemory.reclaim();
            arrays.clear();
            // The collection waits until the program has rested from the last.
            Await.until(() -> {
                passLightPeriod();
                return NativeMemory.liveBytes() < BURST / 4;
            });
            passLightPeriod();
            passLightPeriod();
            assertBack("A burst of dropped arrays", footprint);

            long before = collections();
            for (int period = 0; period < 10; period++) {
                passLightPeriod();
            }
            assertEquals(before, collections());
        }

        private static void idleThreads() throws Exception {
            int threads = 50;
            INDArray matrix = Nd4j.ones(DataType.FLOAT, 64, 64);
            NativeMemory.reclaim();
            long before = NativeMemory.liveBytes();
            ExecutorService pool = Executors.newFixedThreadPool(threads);
            try {
                for (int i = 0; i < threads; i++) {
                    pool.submit(() -> matrix.mmul(matrix).close()).get();
                }
                Nd4j.getMemoryManager().purgeCaches();
                long held = NativeMemory.liveBytes() - before;
                assertTrue(held < 2 * MIB, () -> "Idle threads hold " + held + " bytes");
            } finally {
                pool.shutdownNow();
            }
        }

        private static List<INDArray> burst(long arrayBytes) {
            List<INDArray> arrays = new ArrayList<>();
            for (long bytes = 0; bytes < BURST; bytes += arrayBytes) {
                arrays.add(Nd4j.ones(DataType.FLOAT, arrayBytes / Float.BYTES));
            }
            return arrays;
        }

        private static void passLightPeriod() {
            Nd4j.ones(DataType.FLOAT, 1 << 10).close();
            Nd4j.ones(DataType.FLOAT, 1 << 16).close();
            NativeMemory.endPeriod();
        }

        private static void assertBack(String what, Footprint footprint) {
            long growth = footprint.sample();
            String figures = what + " left " + growth / MIB + " MiB of " + BURST / MIB;
            assertTrue(growth < BURST / 4, figures);
            System.out.println(figures);
        }

        private static long collections() {
            return ManagementFactory.getGarbageCollectorMXBeans().stream()
                    .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                    .sum();
        }
    }
}
