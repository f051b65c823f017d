package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Footprint.MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.NativeMemory;

/** Eight threads create, compute, exchange, close and drop arrays for a minute. */
class SoakTest {
    private static final int THREADS = 8;
    private static final int ROUNDS = 6;
    private static final int ROUND_SECONDS = 10;

    @Test
    void resultsStayRightAndMemoryLevel() throws Exception {
        // The heap is resident from the start, so that it adds nothing to the growth.
        new ChildJvm("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch").report(Program.class);
    }

    static final class Program {
        private static final WorkspaceConfiguration SPILLING = WorkspaceConfiguration.builder()
                .initialSize(MIB / 4)
                .policyLearning(LearningPolicy.NONE)
                .build();

        /** An array of equal elements, which one thread makes and another reads and closes. */
        private static final AtomicReference<INDArray> HANDED_OVER = new AtomicReference<>();

        public static void main(String[] arguments) throws Exception {
            Footprint footprint = new Footprint();
            ExecutorService threads = Executors.newFixedThreadPool(THREADS);
            long[] live = new long[ROUNDS];
            long[] resident = new long[ROUNDS];
            try {
                for (int round = 0; round < ROUNDS; round++) {
                    long steps = runRound(threads, round);
                    HANDED_OVER.set(null);
                    // The second collection finds what the first one's releases let go of.
                    NativeMemory.reclaim();
                    NativeMemory.reclaim();
                    live[round] = NativeMemory.liveBytes() / MIB;
                    resident[round] = footprint.sample() / MIB;
                    System.out.printf(
                            "Round %d: %d steps, then %d MiB live and %d MiB more resident than at the start%n",
                            round, steps, live[round], resident[round]);
                }
            } finally {
                threads.shutdownNow();
            }
            System.out.println("At most " + NativeMemory.peakBytes() / MIB + " MiB were live");
            assertTrue(NativeMemory.peakBytes() < NativeMemory.limit() + 256 * MIB);
            assertTrue(Math.min(live[ROUNDS - 2], live[ROUNDS - 1]) < live[0] + 32, "Arrays leak");
            assertTrue(Math.min(resident[ROUNDS - 2], resident[ROUNDS - 1]) < resident[1] + 256, "The process grows");
        }

        private static long runRound(ExecutorService threads, int round) throws Exception {
            long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(ROUND_SECONDS);
            List<Callable<Long>> workers = new ArrayList<>();
            for (int thread = 0; thread < THREADS; thread++) {
                Random random = new Random(round * THREADS + thread);
                workers.add(() -> work(random, end));
            }
            long steps = 0;
            for (Future<Long> worker : threads.invokeAll(workers)) {
                steps += worker.get();
            }
            return steps;
        }

        @SuppressWarnings("try")
        private static long work(Random random, long end) {
            long steps = 0;
            do {
                compute(random).close();
                try (MemoryWorkspace scope = Nd4j.getWorkspaceManager().getAndActivateWorkspace(SPILLING, "soak")) {
                    compute(random);
                }
                INDArray received = HANDED_OVER.getAndSet(compute(random));
                if (received != null) {
                    assertEquals(received.minNumber(), received.maxNumber());
                    received.close();
                }
                steps++;
            } while (System.nanoTime() - end < 0);
            Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
            return steps;
        }

        /** Sizes run from those that share a chunk to those that are recycled and use the pool. */
        private static INDArray compute(Random random) {
            int rows = 1 + random.nextInt(2 << random.nextInt(10));
            int columns = 1 + random.nextInt(2 << random.nextInt(10));
            double value = random.nextInt(100);
            INDArray x = Nd4j.create(DataType.DOUBLE, rows, columns).addi(value);
            INDArray doubled = x.add(x.dup('f'));
            INDArray product = doubled.transpose().mmul(Nd4j.ones(DataType.DOUBLE, rows, 3));
            assertEquals(6 * value * rows * columns, product.sumNumber().doubleValue());
            assertEquals(3 * value * rows, Nd4j.vstack(x, doubled).sum(0).getDouble(columns - 1));
            return doubled;
        }
    }
}
