package rs.nd4j.packaging;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A page of the docs, or a section of one, whose fenced blocks the tests use as they stand. */
final class Page {
    private final String text;

    private Page(String text) {
        this.text = text;
    }

    static Page read(String path) throws IOException {
        return new Page(Files.readString(Build.ROOT.resolve(path)).replace("\r\n", "\n"));
    }

    /** The section of docs/installing.md with this heading. */
    static Page installing(String heading) throws IOException {
        String page = read("docs/installing.md").text;
        int start = page.indexOf("\n## " + heading + "\n");
        assertTrue(start >= 0, "There is no section " + heading);
        int end = page.indexOf("\n## ", start + 1);
        return new Page(page.substring(start, end < 0 ? page.length() : end));
    }

    List<String> blocks(String language) {
        List<String> blocks = Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(text)
                .results()
                .map(block -> block.group(1))
                .collect(Collectors.toList());
        assertFalse(blocks.isEmpty(), "There is no block of " + language);
        return blocks;
    }

    String block(String language) {
        return blocks(language).get(0);
    }

    /** The options for {@code java} that the section gives. */
    String[] options() {
        return block("text").trim().split(" ");
    }

    /** The words of each line of shell, without comments. */
    List<List<String>> commands() {
        return blocks("sh").stream()
                .flatMap(String::lines)
                .map(line -> List.of(line.replaceFirst("#.*", "").trim().split(" +")))
                .collect(Collectors.toList());
    }
}
