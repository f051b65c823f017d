package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.models.ModelBuilder;

/** A model of one node, from a line of {@code operators.txt}. */
final class OperatorCase {
    private static final Pattern INPUT = Pattern.compile("(\\w)(?:\\[(.*)])?(?:\\{(.*)}|\\((.*)\\))?");
    private static final Map<Character, DataType> TYPES = Map.of(
            'h',
            DataType.FLOAT16,
            'b',
            DataType.BOOL,
            'u',
            DataType.UINT8,
            's',
            DataType.INT8,
            'i',
            DataType.INT32,
            'l',
            DataType.INT64);

    final String operator;

    private final String attributes;
    private final List<String> inputs;
    private final List<String> remarks;

    private OperatorCase(String operator, String attributes, List<String> inputs, List<String> remarks) {
        this.operator = operator;
        this.attributes = attributes;
        this.inputs = inputs;
        this.remarks = remarks;
    }

    static Stream<OperatorCase> all() throws IOException {
        try (InputStream table = OperatorCase.class.getResourceAsStream("operators.txt")) {
            return new String(table.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .flatMap(OperatorCase::parse);
        }
    }

    private static Stream<OperatorCase> parse(String line) {
        List<List<String>> parts = Arrays.stream((line + " | ").split("\\|"))
                .map(part -> part.isBlank()
                        ? List.<String>of()
                        : List.of(part.strip().split(" ")))
                .collect(Collectors.toList());
        String attributes =
                parts.get(0).stream().filter(word -> word.contains("=")).collect(Collectors.joining(" "));
        return parts.get(0).stream()
                .filter(word -> !word.contains("="))
                .map(operator -> new OperatorCase(operator, attributes, parts.get(1), parts.get(2)));
    }

    boolean is(String remark) {
        return remarks.contains(remark);
    }

    boolean hasRealInputAndResult() {
        Map<String, INDArray> arrays = new HashMap<>();
        try {
            SameDiff graph = Imports.load(build(false, DataType.DOUBLE, arrays));
            INDArray result = graph.outputSingle(arrays, "y0");
            boolean isReal = result.dataType() == DataType.DOUBLE && !result.isEmpty();
            return isReal && arrays.values().stream().anyMatch(array -> array.dataType() == DataType.DOUBLE);
        } catch (IOException refusal) {
            throw new UncheckedIOException(refusal);
        }
    }

    /** Puts the arrays for the model's inputs into the map. */
    ModelBuilder build(boolean isOpen, DataType real, Map<String, INDArray> arrays) {
        ModelBuilder model = new ModelBuilder(number("opset", ModelBuilder.OPSET));
        Random random = new Random(1);
        List<String> names = new ArrayList<>();
        for (String input : inputs) {
            String name = input.equals("_") ? input : "x" + names.size();
            names.add(name);
            if (Character.isUpperCase(input.charAt(0))) {
                model.weight(name, array(input, real, random));
            } else if (!input.equals("_")) {
                INDArray array = array(input, real, random);
                arrays.put(name, array);
                model.input(
                        name,
                        array.dataType(),
                        Arrays.stream(array.shape())
                                .map(size -> isOpen ? -1 : size)
                                .toArray());
            }
        }
        String[] outputs =
                IntStream.range(0, number("outputs", 1)).mapToObj(i -> "y" + i).toArray(String[]::new);
        return model.nodes(String.join(" ", outputs) + " <- " + operator + " " + String.join(" ", names) + " "
                        + attributes)
                .outputs(outputs);
    }

    private int number(String remark, int otherwise) {
        return remarks.stream()
                .filter(it -> it.startsWith(remark + "="))
                .mapToInt(it -> Integer.parseInt(it.split("=")[1]))
                .findAny()
                .orElse(otherwise);
    }

    private static INDArray array(String input, DataType real, Random random) {
        Matcher parts = INPUT.matcher(input);
        assertTrue(parts.matches(), input);
        char kind = Character.toLowerCase(input.charAt(0));
        DataType type = TYPES.getOrDefault(kind, real);
        String listed = parts.group(3) != null ? parts.group(3) : parts.group(4);
        long[] shape = parts.group(2) != null
                ? integers(parts.group(2))
                : parts.group(3) != null ? new long[] {listed.split(",").length} : new long[0];
        long length = Arrays.stream(shape).reduce(1, Math::multiplyExact);
        if (length == 0) {
            return Nd4j.create(type, shape);
        }
        INDArray flat = listed == null
                ? Nd4j.createFromArray(LongStream.range(0, length)
                        .mapToDouble(i -> draw(kind, random))
                        .toArray())
                : kind == 'l'
                        ? Nd4j.createFromArray(integers(listed))
                        : Nd4j.createFromArray(Arrays.stream(listed.split(","))
                                .mapToDouble(Double::parseDouble)
                                .toArray());
        return flat.castTo(type).reshape(shape);
    }

    private static long[] integers(String list) {
        return Arrays.stream(list.split(",")).mapToLong(Long::parseLong).toArray();
    }

    private static double draw(char kind, Random random) {
        switch (kind) {
            case 'f':
            case 'h':
                return random.nextGaussian();
            case 'p':
                return 0.1 + 0.8 * random.nextDouble();
            case 'g':
                return 1.1 + random.nextDouble();
            case 'b':
                return random.nextInt(2);
            case 'u':
                return random.nextInt(256);
            default:
                return random.nextInt(100) - 50;
        }
    }

    @Override
    public String toString() {
        return operator + " " + attributes + " " + inputs;
    }
}
