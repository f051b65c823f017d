package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Footprint.GIB;
import static rs.nd4j.tests.Footprint.MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** Programs with a small heap that never close an array stay within 1 GiB. */
class GarbageTest {
    private static final String SMALL_HEAP = "-Xmx96m";

    @Test
    void largeResultsDoNotPileUp() throws Exception {
        new ChildJvm(SMALL_HEAP).report(LargeResults.class);
    }

    @Test
    void norDoTheyWhenRequestsForCollectionsAreDisabled() throws Exception {
        new ChildJvm(SMALL_HEAP, "-XX:+DisableExplicitGC").report(LargeResults.class);
    }

    @Test
    void aFewSmallSurvivorsDoNotKeepTheRest() throws Exception {
        new ChildJvm(SMALL_HEAP).report(SmallSurvivors.class);
    }

    @Test
    void aSlowTrickleBesideASmallHeapStaysFarBelowTheAllowance() throws Exception {
        new ChildJvm(SMALL_HEAP).report(Trickle.class);
    }

    private static void assertWithinBudget(Footprint footprint) {
        footprint.sample();
        assertTrue(footprint.peak() < GIB, () -> "Grew by " + footprint.peak() / MIB + " MiB");
    }

    /** Drops 8 GiB in results of 16 MiB. */
    static final class LargeResults {
        public static void main(String[] arguments) {
            Footprint footprint = new Footprint();
            INDArray ones = Nd4j.ones(DataType.FLOAT, 4 * MIB);
            for (int i = 0; i < 512; i++) {
                assertEquals(i + 1, ones.add(i).getFloat(4 * MIB - 1));
                assertWithinBudget(footprint);
            }
            System.out.println("Large results: grew by at most " + footprint.peak() / MIB + " MiB");
        }
    }

    /** Drops 400 MiB, and rests in proportion to any pause, so that the machine's speed does not matter. */
    static final class Trickle {
        private static final int REST_FACTOR = 20;

        public static void main(String[] arguments) throws InterruptedException {
            Nd4j.ones(2).sum();
            for (int i = 0; i < 50; i++) {
                long start = System.nanoTime();
                Nd4j.createUninitialized(DataType.INT8, 8 * MIB);
                TimeUnit.NANOSECONDS.sleep(REST_FACTOR * (System.nanoTime() - start));
            }
            long peak = NativeMemory.peakBytes() / MIB;
            assertTrue(peak < 200, () -> "Garbage grew to " + peak + " MiB");
            System.out.println("Trickle: garbage grew to " + peak + " MiB");
        }
    }

    /** Makes ten million arrays of 256 bytes, and keeps one in a thousand. */
    static final class SmallSurvivors {
        private static final int STEP = 1000;

        public static void main(String[] arguments) {
            Footprint footprint = new Footprint();
            List<INDArray> kept = new ArrayList<>();
            for (int i = 0; i < 10_000_000; i++) {
                INDArray array = Nd4j.create(DataType.INT32, 64).putScalar(63, i);
                if (i % STEP == 0) {
                    kept.add(array);
                    assertWithinBudget(footprint);
                }
            }
            for (int i = 0; i < kept.size(); i++) {
                assertEquals(STEP * i, kept.get(i).sumNumber().intValue());
            }
            System.out.println("Small survivors: grew by at most " + footprint.peak() / MIB + " MiB");
        }
    }
}
