package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the backend's sources to the order of packages in docs/architecture.md. */
class LayersTest {
    private static final Path ROOT = Path.of("java/backend/src/main/java/rs/nd4j");
    private static final Pattern COMMENT_OR_STRING = Pattern.compile("(?s)/\\*.*?\\*/|//[^\n]*|\"[^\"\n]*\"");

    /** An import or a qualified name. The group is the package below {@code rs.nd4j}, with a dot in front. */
    private static final Pattern CLASS_NAME = Pattern.compile("rs\\.nd4j((?:\\.[a-z]+)*)\\.[A-Z]");

    /** The code of each class, by its name below {@code rs.nd4j}, such as {@code .ffi.Frame}. */
    private static final Map<String, String> CODE = new TreeMap<>();

    @BeforeAll
    static void readSources() throws IOException {
        try (Stream<Path> files = Files.walk(ROOT)) {
            for (Path file : files.filter(Files::isRegularFile).collect(Collectors.toList())) {
                String name = ROOT.relativize(file).toString().replace(".java", "");
                if (!name.endsWith("package-info")) {
                    String code =
                            COMMENT_OR_STRING.matcher(Files.readString(file)).replaceAll("");
                    CODE.put("." + name.replaceAll("[/\\\\]", "."), code);
                }
            }
        }
    }

    @Test
    void eachPackageUsesOnlyThoseAboveItInTheDocs() throws IOException {
        List<String> layers = documentedLayers();
        assertEquals(CODE.keySet().stream().map(LayersTest::packageOf).collect(Collectors.toSet()), Set.copyOf(layers));

        List<String> breaches = new ArrayList<>();
        CODE.forEach((name, code) -> CLASS_NAME
                .matcher(code)
                .results()
                .filter(use -> layers.indexOf(use.group(1)) > layers.indexOf(packageOf(name)))
                .forEach(use -> breaches.add("rs.nd4j" + name + " uses rs.nd4j" + use.group(1))));
        assertEquals(List.of(), breaches);
    }

    @Test
    void noTwoClassesShareAName() {
        Set<String> seen = new HashSet<>();
        for (String name : CODE.keySet()) {
            assertTrue(seen.add(name.substring(name.lastIndexOf('.'))), name);
        }
    }

    @Test
    void onlyCallsWriteFrames() {
        Set<String> packages = usersOf("\\bFrame\\b").map(LayersTest::packageOf).collect(Collectors.toSet());
        assertEquals(Set.of(".ffi", ".call"), packages);
    }

    /** A class that joins these must call {@code Region.endWrite}, or a kept packing could go stale. */
    @Test
    void fewClassesWriteToRawMemory() {
        Set<String> writers = usersOf("(RawMemory|Elements|Natives)\\.(put|zero|copy(?!ToArray))")
                .filter(name -> !name.startsWith(".ffi."))
                .collect(Collectors.toSet());
        Set<String> ofBuffersInUse = Set.of(".memory.Stores", ".memory.Elements", ".array.ShortArithmetic");
        Set<String> ofNewBuffers = Set.of(".memory.PendingZeros", ".memory.RustWorkspace", ".memory.Strings");
        writers.removeAll(ofNewBuffers);
        assertEquals(ofBuffersInUse, writers);
    }

    private static Stream<String> usersOf(String regex) {
        Pattern use = Pattern.compile(regex);
        return CODE.keySet().stream().filter(name -> use.matcher(CODE.get(name)).find());
    }

    private static List<String> documentedLayers() throws IOException {
        return Files.readAllLines(Path.of("docs/architecture.md")).stream()
                .dropWhile(line -> !line.startsWith("| Package under"))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> line.startsWith("| (root)") ? "" : "." + line.split("`")[1])
                .collect(Collectors.toList());
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('.'));
    }
}
