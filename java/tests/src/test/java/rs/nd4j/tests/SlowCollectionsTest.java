package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static rs.nd4j.tests.Footprint.GIB;
import static rs.nd4j.tests.Footprint.MIB;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.concurrent.TimeUnit;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/**
 * With 4 GiB of live heap, each requested collection comes after nine times the pause of the last, or at the limit, or
 * when fresh pages for the garbage would take longer than that pause. That holds however fast or busy the machine is.
 */
class SlowCollectionsTest {
    private static final long BLOCK = 16 * MIB;
    private static final long FAULTED_BYTES_PER_MILLI = 20_000_000;

    @Test
    void takeATenthOfTheTimeUntilGarbageReachesTheLimit() throws Exception {
        assumeTrue(Pointer.totalPhysicalBytes() > 7 * GIB, "The machine has too little memory");
        new ChildJvm("-Xms5g", "-Xmx5g", "-XX:+UseG1GC").report(Program.class);
    }

    static final class Program {
        private final GarbageCollectorMXBean collector = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().equals("G1 Old Generation"))
                .findAny()
                .orElseThrow();

        private long lastPause;
        private long lastStart;

        public static void main(String[] arguments) throws InterruptedException {
            long[][] liveHeap = new long[(int) (4 * GIB / 4096)][4096 / Long.BYTES - 2];
            Program program = new Program();
            program.dropUntilCollection(0);
            System.out.println("Dropping 200 MiB a second: " + program.dropUntilCollection(80));
            System.out.println("Dropping without rest: " + program.dropUntilCollection(0));
            Reference.reachabilityFence(liveHeap);
        }

        /** The blocks are never written, so they take addresses but no memory. */
        private String dropUntilCollection(long restMillis) throws InterruptedException {
            long collections = collector.getCollectionCount();
            long paused = collector.getCollectionTime();
            long start = 0;
            long garbage = 0;
            while (collector.getCollectionCount() == collections) {
                Thread.sleep(restMillis);
                garbage = NativeMemory.liveBytes();
                assertTrue(garbage <= NativeMemory.limit() + 4 * BLOCK, "Garbage has passed the limit");
                start = millis();
                Nd4j.createUninitialized(DataType.INT8, BLOCK);
            }
            long pause = collector.getCollectionTime() - paused;
            // From before the last pause to after this one, less this one: never shorter than the true period.
            long period = millis() - pause - lastStart;
            String figures = String.format(
                    "a pause of %d ms in %d ms, and then %d MiB of garbage", lastPause, period, garbage / MIB);
            boolean rested = lastPause == 0 || period >= 10 * (lastPause - 1);
            boolean repays = garbage + BLOCK >= (lastPause - 1) * FAULTED_BYTES_PER_MILLI;
            assertTrue(rested || repays || garbage >= NativeMemory.limit() - 4 * BLOCK, figures);
            lastPause = pause;
            lastStart = start;
            return figures;
        }

        private static long millis() {
            return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
        }
    }
}
