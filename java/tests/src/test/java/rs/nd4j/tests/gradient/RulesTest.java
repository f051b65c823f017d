package rs.nd4j.tests.gradient;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import rs.nd4j.mend.Kernels;
import rs.nd4j.mend.gradient.Rules;

/** Every gradient rule against finite differences. GRADIENT_SEED changes the values, and GRADIENT_CASES picks cases. */
class RulesTest {
    private static final long SEED = Long.parseLong(System.getenv().getOrDefault("GRADIENT_SEED", "1"));
    private static final Pattern ONLY = Pattern.compile(System.getenv().getOrDefault("GRADIENT_CASES", ""));

    private final Cases cases = new Cases();

    @TestFactory
    Stream<DynamicTest> gradientsAreRight() {
        return cases.byName.keySet().stream()
                .filter(ONLY.asPredicate())
                .map(name -> dynamicTest(
                        name, () -> new GradientCheck(cases.byName.get(name), SEED * 31 + name.hashCode()).run()));
    }

    @Test
    void everyRuleHasACase() {
        Set<String> untested = new TreeSet<>(Rules.passingGradients().keySet());
        for (var graph : cases.byName.values()) {
            Sample sample = new Sample(SEED);
            graph.apply(sample);
            Arrays.stream(sample.sd.ops())
                    .map(Kernels::of)
                    .filter(Objects::nonNull)
                    .forEach(kernel -> untested.remove(kernel.qualifiedName()));
        }
        assertEquals(Set.of(), untested);
    }

    /** tests/generated.rs puts this list into the docs' table of ops. */
    @Test
    void theListOfRulesIsCurrent() throws IOException {
        Path list = Path.of("tests/gradients.tsv");
        String expected = new TreeMap<>(Rules.passingGradients())
                .entrySet().stream()
                        .map(rule -> rule.getKey() + "\t" + (rule.getValue() ? "yes" : "zero") + "\n")
                        .collect(Collectors.joining());
        if (System.getenv("UPDATE") != null) {
            Files.writeString(list, expected);
        }
        assertEquals(expected, Files.readString(list).replace("\r", ""), "run this test with UPDATE=1");
    }
}
