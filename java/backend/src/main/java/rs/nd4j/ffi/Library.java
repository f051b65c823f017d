package rs.nd4j.ffi;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds and loads the Rust library. This is part of every start, so it uses no lambdas or regular expressions. */
final class Library {
    /** The version in Cargo.toml. */
    private static final String VERSION = "0.2.0";

    private static final String NAME = "nd4j_rust";
    private static final String FILE_NAME = System.mapLibraryName(NAME);
    private static final String PROPERTY = "rs.nd4j.library";
    private static final String OWN_BUILD =
            "Set -D" + PROPERTY + " to a build of the library of nd4j-rust " + VERSION + " for this platform.";

    private final String platform = Platform.name();
    private final List<String> attempts = new ArrayList<>();
    private String advice = OWN_BUILD;

    private Library() {}

    /** An explicit file is final. Otherwise the library path comes before the copy in the jar. */
    static void load() {
        Library library = new Library();
        String explicit = System.getProperty(PROPERTY);
        boolean loaded;
        try {
            loaded = explicit != null
                    ? library.loadFile(new File(explicit))
                    : library.loadInstalled() || library.loadBundled();
        } catch (IllegalCallerException denied) {
            Module module = Library.class.getModule();
            library.advice = "Start Java with --enable-native-access="
                    + (module.isNamed() ? module.getName() + "," : "") + "ALL-UNNAMED.";
            loaded = library.failed("loading native code", denied.getMessage());
        }
        if (!loaded) {
            throw library.failure();
        }
    }

    private boolean loadFile(File file) {
        try {
            System.load(file.getAbsolutePath());
        } catch (UnsatisfiedLinkError failure) {
            return failed(file.getAbsolutePath(), failure.getMessage());
        }
        requireMatch(file.getAbsolutePath());
        return true;
    }

    private boolean loadInstalled() {
        try {
            System.loadLibrary(NAME);
        } catch (UnsatisfiedLinkError failure) {
            return failed("java.library.path", failure.getMessage());
        }
        requireMatch(FILE_NAME + " in java.library.path, " + System.getProperty("java.library.path"));
        return true;
    }

    private boolean loadBundled() {
        String name = "/rs/nd4j/native/" + platform + "/" + FILE_NAME;
        URL resource = Library.class.getResource(name);
        if (resource == null) {
            advice = Platform.advice(platform);
            return failed("the resource " + name, "the jar has no library for this platform");
        }
        advice = "Set -D" + Cache.PROPERTY + " to a folder of your own that is writable and not mounted noexec. "
                + "Or take " + name + " out of the jar, and set -D" + PROPERTY + " to it.";
        return loadCached(resource) || loadPrivate(resource, false) || loadPrivate(resource, true);
    }

    private boolean loadCached(URL resource) {
        try {
            return loadFile(Cache.copyOf(resource, FILE_NAME));
        } catch (IOException | InvalidPathException failure) {
            return failed("the copy in the cache", failure.toString());
        }
    }

    /** For a cache that cannot be used, and for a second class loader, as a JVM binds a file to one. */
    private boolean loadPrivate(URL resource, boolean inCache) {
        String temporary = System.getProperty("java.io.tmpdir");
        File copy;
        try {
            copy = Cache.extract(resource, inCache ? Cache.folder() : Path.of(temporary), FILE_NAME);
        } catch (IOException | InvalidPathException failure) {
            return failed("a new copy in " + (inCache ? "the cache" : temporary), failure.toString());
        }
        try {
            return loadFile(copy);
        } finally {
            Cache.discard(copy);
        }
    }

    /** A library cannot be unloaded, so a wrong one ends the search. */
    private void requireMatch(String source) {
        String problem;
        try {
            String version = Natives.version();
            if (version.equals(VERSION)) {
                return;
            }
            problem = "it is version " + version + ", but the jar is version " + VERSION;
        } catch (UnsatisfiedLinkError missing) {
            problem = "it is not nd4j-rust's library, or a shaded jar has relocated nd4j-rust's classes";
        }
        failed(source, problem);
        advice = "Remove that file or setting, so that the library in the jar is used, and do not relocate nd4j-rust.";
        throw failure();
    }

    private boolean failed(String attempt, String reason) {
        attempts.add(attempt + ": " + reason);
        return false;
    }

    private UnsatisfiedLinkError failure() {
        return new UnsatisfiedLinkError("nd4j-rust could not load its library on " + platform + ". It tried:\n  "
                + String.join("\n  ", attempts) + "\n" + advice);
    }
}
