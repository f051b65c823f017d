package rs.nd4j.conformance;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.lang3.SerializationUtils;

/** nd4j-native's answers, kept on disk so that a second run needs no second backend. */
final class NativeAnswers implements AutoCloseable {
    /** An answer is stale once one of these changes. */
    private static final List<Class<?>> DECIDING = List.of(
            Type.class,
            Tensor.class,
            Generator.class,
            ArraySpec.class,
            Placed.class,
            Invocation.class,
            NumberedOps.class,
            Execution.class,
            Outcome.class);

    private final Path folder;
    private final Jvm trusted;
    /** Takes the cases that may corrupt its memory without crashing it, so that they spoil no other answer. */
    private final Jvm expendable;

    NativeAnswers(String classpath, Path cache) throws IOException {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        for (Class<?> type : DECIDING) {
            try (InputStream stream = type.getResourceAsStream(type.getSimpleName() + ".class")) {
                stream.transferTo(code);
            }
        }
        folder = Files.createDirectories(
                cache.resolve(UUID.nameUUIDFromBytes(code.toByteArray()).toString()));
        trusted = new Jvm(classpath, Map.of("OMP_NUM_THREADS", "1"));
        expendable = new Jvm(classpath, Map.of("OMP_NUM_THREADS", "1"));
    }

    /** @param suspect whether nd4j-native is expected to go wrong */
    Outcome ask(Request request, boolean suspect) {
        String key = suspect + " " + request;
        Path file = folder.resolve(
                UUID.nameUUIDFromBytes(key.getBytes(StandardCharsets.UTF_8)).toString());
        try {
            if (Files.exists(file)) {
                return SerializationUtils.deserialize(Files.readAllBytes(file));
            }
            Outcome outcome = suspect ? expendable.ask(request) : askTrusted(request);
            Path draft = Files.write(Files.createTempFile(folder, "draft", ""), SerializationUtils.serialize(outcome));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            return outcome;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An earlier case may be to blame for a crash, so only a crash in a fresh JVM counts. */
    private Outcome askTrusted(Request request) {
        boolean used = trusted.isRunning();
        Outcome outcome = trusted.ask(request);
        return used && outcome.kind == Outcome.Kind.DIED ? trusted.ask(request) : outcome;
    }

    @Override
    public void close() {
        trusted.close();
        expendable.close();
    }
}
