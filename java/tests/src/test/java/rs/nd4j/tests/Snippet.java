package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;

/** A fenced block of a Markdown page. */
final class Snippet {
    private static final Pattern FENCE = Pattern.compile("(?ms)^ *```(\\w*)[^\n]*\n(.*?)^ *```");

    /** What a block may use without importing it. */
    private static final List<String> PACKAGES = List.of(
            "org.nd4j.autodiff.samediff",
            "org.nd4j.linalg.api.buffer",
            "org.nd4j.linalg.api.memory",
            "org.nd4j.linalg.api.ndarray",
            "org.nd4j.linalg.api.ops",
            "org.nd4j.linalg.factory",
            "rs.nd4j");

    private final String place;
    private final String language;
    private final String code;

    Snippet(String place, String language, String code) {
        this.place = place;
        this.language = language;
        this.code = code;
    }

    static List<Snippet> in(Path page) throws IOException {
        String text = Files.readString(page);
        return FENCE.matcher(text)
                .results()
                .map(block -> {
                    long line = text.substring(0, block.start(2)).lines().count();
                    return new Snippet(page + ":" + line, block.group(1), block.group(2));
                })
                .collect(Collectors.toList());
    }

    boolean isIn(String language) {
        return this.language.equals(language);
    }

    /** Whether these lines are part of a source, indentation aside. */
    boolean isExcerptOf(String source) {
        return unindented(source).contains(unindented(code));
    }

    /** Compiles the block as imports and the body of a method, and runs it. */
    void run(Path folder) throws Exception {
        Map<Boolean, String> parts = code.lines()
                .collect(Collectors.partitioningBy(
                        line -> line.strip().startsWith("import "), Collectors.joining("\n")));
        String usual = PACKAGES.stream().map(name -> "import " + name + ".*;").collect(Collectors.joining());
        Path source = Files.writeString(
                folder.resolve("Example.java"),
                usual + parts.get(true) + "\npublic class Example { public static void run() throws Exception {\n"
                        + parts.get(false) + "\n}}");

        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String[] arguments = {
            "--release", "11", "-encoding", "UTF-8", "-proc:none", "-cp", ChildJvm.CLASS_PATH, source.toString()
        };
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments), errors::toString);
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            loader.loadClass("Example").getMethod("run").invoke(null);
        }
    }

    @Override
    public String toString() {
        return place;
    }

    private static String unindented(String text) {
        return text.lines().map(String::strip).collect(Collectors.joining("\n", "\n", "\n"));
    }
}
