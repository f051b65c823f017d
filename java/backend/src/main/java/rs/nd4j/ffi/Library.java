package rs.nd4j.ffi;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Finds and loads the Rust library. */
final class Library {
    private static final String NAME = "nd4j_rust";
    private static final String PROPERTY = "rs.nd4j.library";

    private final List<String> attempts = new ArrayList<>();

    private Library() {}

    /** An explicit file is final. Otherwise the library path comes before the copy in the jar. */
    static void load() {
        Library library = new Library();
        String explicit = System.getProperty(PROPERTY);
        boolean loaded = explicit != null
                ? library.loadFile(new File(explicit))
                : library.loadInstalled() || library.loadBundled();
        if (!loaded) {
            throw new UnsatisfiedLinkError("nd4j-rust could not load its library on " + platform() + ". It tried:\n  "
                    + String.join("\n  ", library.attempts) + "\nSet -D" + PROPERTY + " to a build of "
                    + System.mapLibraryName(NAME) + " for this platform.");
        }
    }

    private boolean loadFile(File file) {
        try {
            System.load(file.getAbsolutePath());
            return true;
        } catch (UnsatisfiedLinkError failure) {
            return failed(file.getAbsolutePath(), failure.getMessage());
        }
    }

    private boolean loadInstalled() {
        try {
            System.loadLibrary(NAME);
            return true;
        } catch (UnsatisfiedLinkError failure) {
            return failed("java.library.path", failure.getMessage());
        }
    }

    private boolean loadBundled() {
        String name = "/rs/nd4j/native/" + platform() + "/" + System.mapLibraryName(NAME);
        URL resource = Library.class.getResource(name);
        if (resource == null) {
            return failed("the resource " + name, "the jar has no library for this platform");
        }
        // The temporary folder may be read-only, or mounted noexec.
        return extractAndLoad(resource, System.getProperty("java.io.tmpdir"))
                || extractAndLoad(resource, cacheFolder());
    }

    /** Each load gets its own copy, as a JVM binds a file to one class loader. */
    private boolean extractAndLoad(URL resource, String folder) {
        File copy = null;
        try {
            Path parent = Path.of(folder);
            if (!Files.isDirectory(parent)) {
                Files.createDirectories(parent);
            }
            copy = Files.createTempFile(parent, null, "-" + System.mapLibraryName(NAME))
                    .toFile();
            try (InputStream in = resource.openStream();
                    OutputStream out = Files.newOutputStream(copy.toPath())) {
                in.transferTo(out);
            }
            return loadFile(copy);
        } catch (IOException | InvalidPathException failure) {
            return failed("a copy in " + folder, failure.toString());
        } finally {
            // Windows refuses to delete a loaded library.
            if (copy != null && !copy.delete()) {
                copy.deleteOnExit();
            }
        }
    }

    private boolean failed(String attempt, String reason) {
        attempts.add(attempt + ": " + reason);
        return false;
    }

    private static String cacheFolder() {
        String configured = System.getenv("XDG_CACHE_HOME");
        File caches = configured == null || configured.isEmpty()
                ? new File(System.getProperty("user.home"), ".cache")
                : new File(configured);
        return new File(caches, "nd4j-rust").getPath();
    }

    private static String platform() {
        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        if (os.startsWith("mac")) {
            os = "macos";
        } else if (os.startsWith("windows")) {
            os = "windows";
        }
        String arch = System.getProperty("os.arch").replace("amd64", "x86_64").replace("arm64", "aarch64");
        return String.join("-", os, arch);
    }
}
