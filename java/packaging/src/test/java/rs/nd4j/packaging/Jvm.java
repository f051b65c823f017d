package rs.nd4j.packaging;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A JVM to start, whose cache and temporary folder lie in the given folder. */
final class Jvm {
    static final String SMOKE_TEST = "example.App";
    static final String PASSED = "Ran on RustBackend";

    /** Leaves out the part of the smoke test that calls JavaCPP, which uses its library and {@code sun.misc.Unsafe}. */
    static final String WITHOUT_JAVACPP = "-Dexample.without=pointers";

    final Path cache;
    final Path temporary;

    private final Path folder;
    private final List<String> options = new ArrayList<>();
    private String launcher = Build.JAVA;
    private List<String> wrapper = List.of();
    private List<String> classPath = Build.classPath("programs", "subject");

    Jvm(Path folder) throws IOException {
        this.folder = folder;
        cache = folder.resolve("nd4j-rust");
        temporary = Files.createDirectories(folder.resolve("temporary"));
        with("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + temporary);
    }

    Jvm with(String... more) {
        options.addAll(List.of(more));
        return this;
    }

    Jvm onJdk(int version) {
        launcher = Build.program("java" + version);
        return this;
    }

    Jvm classPath(List<String> entries) {
        classPath = entries;
        return this;
    }

    Jvm withoutBackend() {
        classPath.removeIf(entry -> entry.endsWith("nd4j-rust-" + Build.VERSION + ".jar"));
        return this;
    }

    /** Uses this jar in place of nd4j-rust's. */
    Jvm withBackend(Path jar) {
        withoutBackend().classPath.add(jar.toString());
        return this;
    }

    /** Takes a command that ends by running its further arguments. */
    Jvm inside(List<String> command) {
        wrapper = command;
        return this;
    }

    Run start(String mainClass) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.add(launcher);
        command.addAll(options);
        command.add(mainClass);
        return new Run(
                folder,
                Map.of("XDG_CACHE_HOME", folder.toString(), "CLASSPATH", String.join(File.pathSeparator, classPath)),
                command);
    }

    Run firstOp() throws IOException {
        return start("rs.nd4j.packaging.FirstOp");
    }
}
