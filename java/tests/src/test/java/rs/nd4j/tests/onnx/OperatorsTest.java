package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.models.ModelBuilder;
import rs.nd4j.onnx.OnnxImport;
import rs.nd4j.onnx.operators.Operator;
import rs.nd4j.onnx.operators.OperatorTable;

/** Each operator by itself. */
class OperatorsTest {
    private static final Path PAGE = Path.of("docs/onnx-operators.md");

    @TempDir
    Path folder;

    static Stream<OperatorCase> cases() throws IOException {
        return OperatorCase.all();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void agreesWithOnnxRuntimeAtFixedAndOpenSizesAndAfterSaving(OperatorCase example) throws Exception {
        for (boolean isOpen : example.is("fixed") ? List.of(false) : List.of(false, true)) {
            Map<String, INDArray> inputs = new HashMap<>();
            ModelBuilder model = example.build(isOpen, DataType.FLOAT, inputs);
            SameDiff graph = Imports.load(model);
            Peer.assertAgrees(model, graph, inputs);

            File file = folder.resolve("saved.fb").toFile();
            graph.save(file, false);
            SameDiff loaded = SameDiff.load(file, false);
            loaded.setOutputs(graph.outputs());
            Peer.assertAgrees(model, loaded, inputs);
        }
    }

    static Stream<OperatorCase> differentiableCases() throws IOException {
        return cases().filter(example -> !example.is("flat") && example.hasRealInputAndResult());
    }

    /** Along a random direction of each input and each weight, by central differences. */
    @ParameterizedTest
    @MethodSource("differentiableCases")
    void hasRightGradients(OperatorCase example) throws IOException {
        double step = 1e-6;
        Nd4j.getRandom().setSeed(1);
        Map<String, INDArray> inputs = new HashMap<>();
        SameDiff graph = Imports.load(example.build(!example.is("fixed"), DataType.DOUBLE, inputs));
        Map<String, INDArray> arrays = new HashMap<>(inputs);
        arrays.values().removeIf(array -> array.dataType() != DataType.DOUBLE);
        OnnxImport.makeTrainable(graph).forEach(weight -> arrays.put(weight.name(), weight.getArr()));
        INDArray mix =
                Nd4j.randn(DataType.DOUBLE, graph.outputSingle(inputs, "y0").shape());
        graph.sum("loss", graph.getVariable("y0").mul(graph.constant(mix))).markAsLoss();

        graph.createGradFunction(arrays.keySet().toArray(String[]::new));
        Map<String, INDArray> gradients = graph.calculateGradients(inputs, arrays.keySet());
        arrays.forEach((name, array) -> {
            INDArray direction = Nd4j.randn(DataType.DOUBLE, array.shape()).muli(step);
            array.addi(direction);
            double above = graph.outputSingle(inputs, "loss").getDouble(0);
            array.subi(direction.mul(2));
            double below = graph.outputSingle(inputs, "loss").getDouble(0);
            array.addi(direction);
            INDArray gradient = gradients.get(name);
            double expected = (above - below) / (2 * step);
            double actual =
                    gradient == null ? 0 : gradient.mul(direction).sumNumber().doubleValue() / step;
            assertEquals(expected, actual, 1e-6 * (1 + Math.abs(expected)), name);
        });
    }

    @Test
    void expm1IsExactNearZero() throws IOException {
        SameDiff graph = Imports.load(new ModelBuilder(29)
                .input("x", DataType.DOUBLE)
                .nodes("y <- Expm1 x")
                .outputs("y"));
        assertEquals(
                Math.expm1(1e-9),
                graph.outputSingle(Map.of("x", Nd4j.scalar(1e-9)), "y").getDouble(0),
                1e-24);
    }

    /** {@code If} is among the tests of whole models, and the peer has no {@code Expm1}. */
    @Test
    void everyOperatorHasACase() throws IOException {
        Set<String> untested =
                OperatorTable.ALL.operators().stream().map(it -> it.name).collect(Collectors.toSet());
        cases().forEach(example -> untested.remove(example.operator));
        assertEquals(Set.of("Expm1", "If"), untested);
    }

    @Test
    void theDocsListTheOperators() throws IOException {
        String header = "| Operator | Attributes | Limits |\n|---|---|---|\n";
        String page = Files.readString(PAGE);
        String current = page.substring(0, page.indexOf(header))
                + header
                + OperatorTable.ALL.operators().stream().map(OperatorsTest::row).collect(Collectors.joining());
        if (System.getenv("UPDATE") != null) {
            Files.writeString(PAGE, current);
        }
        assertEquals(current, Files.readString(PAGE), "stale: UPDATE=1 ./gradlew :tests:test --tests '*OperatorsTest'");
    }

    private static String row(Operator operator) {
        String attributes = operator.attributes().stream().sorted().collect(Collectors.joining(", "));
        return "| `" + operator.name + "` | " + attributes + " | " + operator.limit() + " |\n";
    }
}
