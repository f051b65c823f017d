package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the pages at the root and in docs/ to the code. */
class ManualTest {
    /** A property's name has no capitals, unlike a class's, and does not end in a dot, unlike a prefix. */
    private static final Pattern SETTING =
            Pattern.compile("(?<=\")rs\\.nd4j(\\.[a-z]\\w*)+(?=\")|(?<=getenv\\(\"|env::var\\(\")\\w+");

    @TempDir
    Path folder;

    /** Blocks that need a cluster or a pretrained model are excerpts of programs that other tests run. */
    @ParameterizedTest
    @MethodSource
    void javaBlocks(Snippet snippet) throws Exception {
        if (!snippet.isExcerptOf(
                sources("java/spark/src/main", ".java") + sources("java/tests/src/test", "ModelsTest.java"))) {
            snippet.run(folder);
        }
    }

    @ParameterizedTest
    @MethodSource
    void rustBlocks(Snippet snippet) throws IOException {
        assertTrue(snippet.isExcerptOf(sources("src", ".rs") + sources("tests", ".rs")), "not an excerpt of a source");
    }

    @Test
    void wrongBlocksFail() {
        assertThrows(AssertionError.class, () -> new Snippet("", "java", "Nd4j.absent();").run(folder));
        assertThrows(
                InvocationTargetException.class, () -> new Snippet("", "java", "Nd4j.ones(2).reshape(3);").run(folder));
        assertFalse(new Snippet("", "rust", "a\nc").isExcerptOf("a\nb\nc"));
    }

    @Test
    void everySettingIsInTheTable() throws IOException {
        Set<String> settings = SETTING.matcher(sources("java/backend/src/main", ".java") + sources("src", ".rs"))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toCollection(TreeSet::new));
        assertTrue(settings.containsAll(Set.of("rs.nd4j.threads", "OMP_NUM_THREADS", "ND4J_RUST_CPU")));
        settings.removeIf(Files.readString(Path.of("docs/settings.md"))::contains);
        assertEquals(Set.of(), settings);
    }

    static Stream<Snippet> javaBlocks() throws IOException {
        return blocks("java");
    }

    static Stream<Snippet> rustBlocks() throws IOException {
        return blocks("rust");
    }

    private static Stream<Snippet> blocks(String language) throws IOException {
        List<Path> pages = files(".", 1, ".md");
        pages.addAll(files("docs", Integer.MAX_VALUE, ".md"));
        List<Snippet> snippets = new ArrayList<>();
        for (Path page : pages) {
            snippets.addAll(Snippet.in(page));
        }
        return snippets.stream().filter(snippet -> snippet.isIn(language));
    }

    private static String sources(String root, String suffix) throws IOException {
        StringBuilder text = new StringBuilder();
        for (Path file : files(root, Integer.MAX_VALUE, suffix)) {
            text.append(Files.readString(file));
        }
        return text.toString();
    }

    private static List<Path> files(String root, int depth, String suffix) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(root), depth)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .collect(Collectors.toCollection(ArrayList::new));
        }
    }
}
