package rs.nd4j.packaging;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** What build.gradle has prepared for the tests. */
final class Build {
    static final String VERSION = System.getProperty("version");
    static final Path ROOT = folder("root");
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    static final String LIBRARY =
            "rs/nd4j/native/" + System.getProperty("platform") + "/" + System.mapLibraryName("nd4j_rust");

    private Build() {}

    static Path folder(String name) {
        return Path.of(System.getProperty("folder." + name));
    }

    /** The published file whose name ends like this. */
    static Path published(String ending) {
        return folder("repository").resolve("rs/nd4j/nd4j-rust/" + VERSION + "/nd4j-rust-" + VERSION + ending);
    }

    /** The entries of the named class paths, in order. */
    static List<String> classPath(String... names) throws IOException {
        Properties paths = new Properties();
        try (Reader file = Files.newBufferedReader(Path.of(System.getProperty("classPaths")))) {
            paths.load(file);
        }
        List<String> entries = new ArrayList<>();
        for (String name : names) {
            entries.addAll(List.of(paths.getProperty(name).split(File.pathSeparator)));
        }
        return entries;
    }

    /** Where the program is. Without it the test is left out, or fails in an exhaustive run. */
    static String program(String name) {
        String path = System.getProperty("program." + name);
        if (path == null) {
            assertFalse(Boolean.getBoolean("exhaustive"), name + " is not installed");
            leaveOut(name);
        }
        return path;
    }

    static void leaveOut(String need) {
        String message = "Left out: a test that needs " + need;
        System.out.println(message);
        abort(message);
    }
}
