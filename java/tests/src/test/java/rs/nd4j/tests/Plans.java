package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.Nd4jRust;

/** Runs graphs both as plans and op by op. */
final class Plans {
    private static final Pattern STEP = Pattern.compile("^%.* = (\\S+)\\(.*(?<!, a view)$", Pattern.MULTILINE);

    private Plans() {}

    static <T> T opByOp(Supplier<T> call) {
        System.setProperty("rs.nd4j.plans", "false");
        try {
            return call.get();
        } finally {
            System.clearProperty("rs.nd4j.plans");
        }
    }

    /** The labels of the steps that are no views. */
    static String steps(SDVariable output, Map<String, INDArray> inputs) {
        String plan = Nd4jRust.describePlan(output.getSameDiff(), inputs, output.name());
        assertFalse(plan.startsWith("No plan"), plan);
        return STEP.matcher(plan).results().map(step -> step.group(1)).collect(Collectors.joining(" "));
    }

    /** The result of the plan, which must exist and agree with the ops. */
    static INDArray bothWays(SDVariable output, Map<String, INDArray> inputs) {
        SameDiff graph = output.getSameDiff();
        steps(output, inputs);
        INDArray planned = graph.outputSingle(inputs, output.name());
        assertAgree(opByOp(() -> graph.outputSingle(inputs, output.name())), planned, output.name());
        return planned;
    }

    /** To rounding, which grows with the largest element. */
    static void assertAgree(INDArray expected, INDArray actual, String message) {
        assertEquals(expected.dataType(), actual.dataType(), message);
        assertArrayEquals(expected.shape(), actual.shape(), message);
        double[] values = elements(expected);
        double largest = 1;
        for (double value : values) {
            largest = Double.isFinite(value) ? Math.max(largest, Math.abs(value)) : largest;
        }
        double tolerance = expected.dataType() == DataType.FLOAT ? 1e-4 : 1e-11;
        assertArrayEquals(values, elements(actual), tolerance * largest, message);
    }

    private static double[] elements(INDArray array) {
        return array.castTo(DataType.DOUBLE).dup('c').data().asDouble();
    }
}
