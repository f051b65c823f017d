package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A JVM for a program that needs a heap or flags of its own, or tries what is settled once in a process. */
final class ChildJvm {
    static final String CLASS_PATH = System.getProperty("java.class.path");

    /** Only there to end a program that hangs. */
    private static final int MOST_MINUTES = 15;

    private final List<String> command = new ArrayList<>();
    private final ProcessBuilder builder = new ProcessBuilder().redirectErrorStream(true);

    ChildJvm(String... options) {
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(options));
        builder.environment().remove("OMP_NUM_THREADS");
        variable("CLASSPATH", CLASS_PATH);
    }

    /** For a short program whose heap and collector do not matter. */
    static ChildJvm quick(String... options) {
        ChildJvm jvm = new ChildJvm(
                "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UseDynamicNumberOfCompilerThreads", "-Xmx1g");
        jvm.command.addAll(List.of(options));
        return jvm;
    }

    ChildJvm variable(String name, String value) {
        builder.environment().put(name, value);
        return this;
    }

    /** Runs a class that must succeed, and returns all that it printed. */
    String run(Class<?> main, String... arguments) throws IOException, InterruptedException {
        return exitWith(0, main, arguments);
    }

    /** Passes on what the program printed, so that its figures stand in the test report. */
    void report(Class<?> main) throws IOException, InterruptedException {
        System.out.print(run(main));
    }

    String exitWith(int status, Class<?> main, String... arguments) throws IOException, InterruptedException {
        command.add(main.getName());
        command.addAll(List.of(arguments));
        Path log = Files.createTempFile("jvm", ".log");
        Process process = builder.command(command).redirectOutput(log.toFile()).start();
        try {
            boolean ended = process.waitFor(MOST_MINUTES, TimeUnit.MINUTES);
            String output = Files.readString(log).replace("\r", "");
            assertTrue(ended, output);
            assertEquals(status, process.exitValue(), output);
            return output;
        } finally {
            process.destroyForcibly().waitFor();
            Files.delete(log);
        }
    }

    /** Asserts that a whole line matches the pattern, white space at its ends aside. */
    static void assertLine(String pattern, String output) {
        assertTrue(output.lines().anyMatch(line -> line.strip().matches(pattern)), pattern + " in\n" + output);
    }
}
