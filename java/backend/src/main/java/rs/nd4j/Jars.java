package rs.nd4j;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the class path holds, read from its resources so that no class need load. */
final class Jars {
    static final String ND4J_API = "org.nd4j/nd4j-api";
    static final String JAVACPP = "org.bytedeco/javacpp";

    /** These are released together, and work only together. */
    static final List<String> ONE_RELEASE = List.of(
            ND4J_API, "org.nd4j/nd4j-native-api", "org.nd4j/nd4j-common", "org.deeplearning4j/deeplearning4j-nn");

    private static final String BACKENDS = "META-INF/services/org.nd4j.linalg.factory.Nd4jBackend";
    private static final List<String> ONE_COPY = List.of(
            "rs/nd4j/RustBackend.class", "org/nd4j/linalg/factory/Nd4j.class", "org/bytedeco/javacpp/Pointer.class");

    private Jars() {}

    static boolean hasNd4j() {
        return !find("org/nd4j/linalg/factory/Nd4j.class").isEmpty();
    }

    /** The versions that are present of a {@code group/artifact}. */
    static List<String> versions(String artifact) {
        return find("META-INF/maven/" + artifact + "/pom.properties").stream()
                .flatMap(Jars::lines)
                .filter(line -> line.startsWith("version="))
                .map(line -> line.substring("version=".length()))
                .distinct()
                .collect(Collectors.toList());
    }

    /** Other backends, second copies and mixed releases. */
    static List<String> conflicts() {
        List<String> conflicts = new ArrayList<>();
        for (URL services : find(BACKENDS)) {
            lines(services)
                    .filter(backend -> !backend.equals("rs.nd4j.RustBackend"))
                    .forEach(backend ->
                            conflicts.add("another backend, " + backend + ", is in " + jar(services, BACKENDS)));
        }
        for (String name : ONE_COPY) {
            List<String> jars =
                    find(name).stream().map(url -> jar(url, name)).distinct().collect(Collectors.toList());
            if (jars.size() > 1) {
                conflicts.add(name + " is in several jars: " + String.join(", ", jars));
            }
        }
        List<String> releases = ONE_RELEASE.stream()
                .flatMap(artifact -> versions(artifact).stream())
                .distinct()
                .collect(Collectors.toList());
        if (releases.size() > 1) {
            conflicts.add("ND4J and DL4J jars come from several releases: " + String.join(", ", releases));
        }
        return conflicts;
    }

    private static String jar(URL resource, String name) {
        return resource.toString().replace(name, "").replaceAll("^(jar:)?(file:)?|!/$", "");
    }

    private static List<URL> find(String name) {
        ClassLoader loader =
                Objects.requireNonNullElse(Jars.class.getClassLoader(), ClassLoader.getSystemClassLoader());
        try {
            return Collections.list(loader.getResources(name));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    /** Without comments and blank lines. */
    private static Stream<String> lines(URL resource) {
        try (InputStream in = resource.openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .map(line -> line.replaceFirst("#.*", "").strip())
                    .filter(line -> !line.isEmpty());
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
