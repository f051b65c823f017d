package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static rs.nd4j.tests.Footprint.MIB;

import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** Programs that never close an array stay within the memory that they have, and leave JavaCPP room to allocate. */
class GarbageTest {
    private static final long HEAP = 96 * MIB;
    private static final String SMALL_HEAP = "-Xmx" + HEAP;
    private static final String UNLOCK = "-XX:+UnlockExperimentalVMOptions";

    @Test
    void largeResultsDoNotPileUp() throws Exception {
        new ChildJvm(SMALL_HEAP).report(LargeResults.class);
    }

    @Test
    void norDoTheyWhenRequestsForCollectionsAreDisabled() throws Exception {
        for (String collector : List.of("UseG1GC", "UseParallelGC", "UseZGC")) {
            if (isSupported(collector)) {
                System.out.print(collector + ": ");
                new ChildJvm(SMALL_HEAP, UNLOCK, "-XX:+" + collector, "-XX:+DisableExplicitGC")
                        .report(LargeResults.class);
            }
        }
    }

    @Test
    void norUnderShenandoah() throws Exception {
        assumeTrue(isSupported("UseShenandoahGC"));
        new ChildJvm(SMALL_HEAP, UNLOCK, "-XX:+UseShenandoahGC").report(LargeResults.class);
    }

    @Test
    void garbageFitsBesideTheArraysInUseOnASmallMachine() throws Exception {
        String[] options = {"-XX:MaxRAM=512m", "-Dorg.bytedeco.javacpp.maxphysicalbytes=0"};
        System.out.print(ChildJvm.quick(options).run(Within512MiB.class));
    }

    @Test
    void andBelowTheCeilingThatJavaCppIsGiven() throws Exception {
        System.out.print(
                ChildJvm.quick("-Dorg.bytedeco.javacpp.maxPhysicalBytes=512m").run(Within512MiB.class));
    }

    @Test
    void aFewSmallSurvivorsDoNotKeepTheRest() throws Exception {
        new ChildJvm(SMALL_HEAP).report(SmallSurvivors.class);
    }

    @Test
    void aSlowTrickleBesideASmallHeapStaysFarBelowTheAllowance() throws Exception {
        new ChildJvm(SMALL_HEAP).report(Trickle.class);
    }

    private static boolean isSupported(String collector) throws Exception {
        String java = ProcessHandle.current().info().command().orElseThrow();
        ProcessBuilder trial = new ProcessBuilder(java, SMALL_HEAP, UNLOCK, "-XX:+" + collector, "-version");
        return trial.redirectErrorStream(true)
                        .redirectOutput(Redirect.DISCARD)
                        .start()
                        .waitFor()
                == 0;
    }

    /** JavaCPP refuses to allocate in a process of more than four times the heap. */
    private static void assertWithinBudget(Footprint footprint) {
        footprint.sample();
        assertTrue(footprint.peak() < 4 * HEAP, () -> "Grew by " + footprint.peak() / MIB + " MiB");
        new BytePointer(1).deallocate();
    }

    /** Drops arrays of changing sizes, first alone and then beside 200 MiB, and then replaces those. */
    static final class Within512MiB {
        private static long peak;

        public static void main(String[] arguments) {
            dropArrays();
            List<INDArray> inUse = new ArrayList<>(List.of(Nd4j.ones(DataType.FLOAT, 50 * MIB)));
            dropArrays();
            inUse.clear();
            Nd4j.ones(DataType.FLOAT, 75 * MIB);
            sample();
            System.out.println("In 512 MiB: at most " + peak / MIB + " MiB were resident");
        }

        private static void dropArrays() {
            for (int i = 0; i < 200; i++) {
                Nd4j.ones(DataType.FLOAT, 1 + i * 37 % 1024, 1024).add(1);
                sample();
            }
        }

        private static void sample() {
            peak = Math.max(peak, Pointer.physicalBytes());
            assertTrue(peak < 512 * MIB, () -> peak / MIB + " MiB were resident");
        }
    }

    /** Drops 2 GiB in results of 16 MiB. */
    static final class LargeResults {
        public static void main(String[] arguments) {
            Footprint footprint = new Footprint();
            INDArray ones = Nd4j.ones(DataType.FLOAT, 4 * MIB);
            for (int i = 0; i < 128; i++) {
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
