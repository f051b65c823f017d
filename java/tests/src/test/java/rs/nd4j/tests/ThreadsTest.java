package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import rs.nd4j.Nd4jRust;
import rs.nd4j.ffi.TrialProduct;

class ThreadsTest {
    /** The JVM turns a container's CPU limit into the count that {@code ActiveProcessorCount} sets directly. */
    @ParameterizedTest(name = "{0} processors, OMP_NUM_THREADS={1}, rs.nd4j.threads={2}: {3}")
    @CsvSource({"1, , , 1", "5, , , 5", "5, 1, , 1", "5, '3,2', , 3", "5, many, , 5", "5, 3, 4, 4"})
    void thePoolHasTheSizeThatWasAskedFor(int processors, String openMp, String property, int threads)
            throws Exception {
        String count = "-XX:ActiveProcessorCount=" + processors;
        ChildJvm jvm =
                property == null ? ChildJvm.quick(count) : ChildJvm.quick(count, "-Drs.nd4j.threads=" + property);
        if (openMp != null) {
            jvm.variable("OMP_NUM_THREADS", openMp);
        }
        jvm.run(CountThreads.class, Integer.toString(threads));
    }

    static final class CountThreads {
        public static void main(String[] args) throws Exception {
            int expected = Integer.parseInt(args[0]);
            TrialProduct.run();
            assertEquals(expected, Nd4jRust.threads());
            if (OS.LINUX.isCurrentOs()) {
                // The caller is one of the threads. Workers name themselves once they run.
                Await.until(() -> workers().size() >= expected - 1);
                assertEquals(expected - 1, workers().size());
            }
        }

        private static Set<String> workers() throws IOException {
            Set<String> names = new HashSet<>();
            try (DirectoryStream<Path> tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
                for (Path task : tasks) {
                    names.add(Files.readString(task.resolve("comm")).strip());
                }
            }
            names.removeIf(name -> !name.matches("nd4j-rust-\\d+"));
            return names;
        }
    }
}
