package rs.nd4j.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A conformance run proves nothing unless wrong answers fail it. */
class JudgeTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "op 1                    # [1,2]      # [1,2.00001]  # passes",
                "op 1                    # [1,2]      # [1,2.001]    # element 1",
                "op 1                    # [0,0]      # [1e-9,2e-9]  # element 0",
                "op 1                    # [0,0.5]    # [1e-9,0.5]   # passes",
                "op 1                    # [0,1000]   # [0.01,1000]  # element 0",
                "op 1                    # [1,nan]    # [1,2]        # element 1",
                "op 1                    # [1,2]      # f64[1,2]     # type",
                "op 1                    # [1,2]      # [[1,2]]      # shape",
                "op 1                    # i64[max]   # i64[9223372036854775806] # element 0",
                "op 1                    # threw      # threw        # we threw",
                "op 1                    # [1]        # died         # nd4j-native died",
                "op 1 @upto=sign         # [1,-2]     # [1,2]        # passes",
                "op 1 @upto=sign         # [1,-3]     # [1,2]        # element 1",
                "op 1 @upto=stats        # (999):0..1 # (999):1..2   # moment 1",
                "op 1 => [3]             # [1]        # [1]          # expected",
                "op 1 => [1] because why # [1]        # [2]          # passes",
                "op 1 => [1] because why # [1]        # died         # passes",
                "op 1 => [1] because why # [3]        # [2]          # expected",
                "op 1 => [1] because why # [1]        # [1]          # false difference",
                "op 1 @erratic => [1] because why # [1]        # [1]          # passes",
                "op 1 @refused           # threw      # died         # passes",
                "op 1 @refused           # [1]        # threw        # should be refused",
                "op 1 @refused           # threw      # [1]          # no reason given",
                "op 1 @refused=axis      # threw      # threw        # should name the op",
                "other 1 @refused        # threw      # threw        # should name the op",
                "op 1 @refused           # panicked   # threw        # panicked",
            })
    void judges(String text, String ours, String theirs, String verdict) {
        Line line = Line.parse("test.cases", List.of(text)).get(0);
        Judge judge = new Judge(line.cases().get(0), !line.reason.isEmpty(), (request, suspect) -> outcome(theirs));

        String actual = judge.fault(Type.F32, outcome(ours))
                .orElseGet(() -> judge.claimsFalseDifference() ? "false difference" : "passes");

        assertTrue(actual.contains(verdict), actual);
    }

    @Test
    void aDifferenceNeedsEvidence() {
        assertThrows(BadCase.class, () -> new Judge(new Case("op 1"), true, (request, suspect) -> outcome("1")));
    }

    @Test
    void anOpWithoutACaseFails() {
        List<String[]> tables = List.<String[]>of("Custom\troll\t0\t0\t1\t1\t0\t0\t0\tRoll".split("\t"));
        Report report = new Report();
        report.add("a case", List.of());

        Registry.checkCoverage(tables, Set.of("Roll"), name -> true, report);
        assertTrue(report.isClean());
        Registry.checkCoverage(tables, Set.of("tile"), name -> true, report);
        assertFalse(report.isClean());
    }

    @Test
    void linesExpandContinueAndInherit() {
        List<Line> lines = Line.parse(
                "test.cases",
                List.of("default @wide", "{a|b} (2) {i=1|}", "    => 1 because why", "c @i8 because ditto"));

        assertEquals(
                List.of("a (2) i=1", "a (2)", "b (2) i=1", "b (2)"),
                lines.get(0).cases().stream().map(Case::question).collect(Collectors.toList()));
        assertEquals(List.of(Type.F32, Type.F64), lines.get(0).cases().get(0).types());
        assertEquals(List.of(Type.I8), lines.get(1).cases().get(0).types());
        assertEquals("why", lines.get(1).reason);
    }

    private static Outcome outcome(String text) {
        switch (text) {
            case "threw":
            case "panicked":
                return new Outcome(Outcome.Kind.THREW, "op " + text);
            case "died":
                return new Outcome(Outcome.Kind.DIED, "the JVM crashed");
            default:
                return new Outcome(new ArraySpec(text).build(Type.F32, 0, null));
        }
    }
}
