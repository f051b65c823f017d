package rs.nd4j.packaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A started process, and assertions on how it ends. */
final class Run {
    private static final int PATIENCE_MINUTES = 30;

    private final Process process;
    private final Path log;

    Run(Path folder, Map<String, String> environment, List<String> command) throws IOException {
        log = Files.createTempFile("nd4j-packaging", ".log");
        log.toFile().deleteOnExit();
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().putAll(environment);
        process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    Run(Path folder, String... command) throws IOException {
        this(folder, Map.of(), List.of(command));
    }

    /** Returns the output, which must have these parts. */
    String succeeds(String... parts) {
        return ends(0, parts);
    }

    /** As {@link #succeeds}, for a JVM that ends with an uncaught exception, and not with a crash. */
    String fails(String... parts) {
        return ends(1, parts);
    }

    int status() {
        try {
            assertTrue(process.waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES), this::output);
            return process.exitValue();
        } catch (InterruptedException interrupted) {
            throw new AssertionError(interrupted);
        } finally {
            process.destroyForcibly();
        }
    }

    private String ends(int status, String... parts) {
        assertEquals(status, status(), this::output);
        String output = output();
        for (String part : parts) {
            assertTrue(output.contains(part), () -> "Expected \"" + part + "\" in:\n" + output);
        }
        return output;
    }

    private String output() {
        try {
            return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
