package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a program that needs a heap or flags of its own, and makes its assertions itself. */
final class ChildJvm {
    /** Only there to end a program that hangs. */
    private static final int MOST_MINUTES = 15;

    private ChildJvm() {}

    /** Passes on what the program printed, so that its figures stand in the test report. */
    static void assertSucceeds(List<String> flags, Class<?> program, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("rs.nd4j.")) {
                command.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        command.add(program.getName());
        command.addAll(List.of(arguments));

        Path log = Files.createTempFile("child-jvm", ".log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process child = builder.start();
        try {
            boolean ended = child.waitFor(MOST_MINUTES, TimeUnit.MINUTES);
            String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
            System.out.print(output);
            assertTrue(ended, () -> "The program hangs:\n" + output);
            assertEquals(0, child.exitValue(), output);
        } finally {
            child.destroyForcibly().waitFor();
            Files.delete(log);
        }
    }
}
