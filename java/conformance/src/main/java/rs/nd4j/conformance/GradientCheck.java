package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks a gradient op by central differences of its forward op, in DOUBLE. */
final class GradientCheck {
    private static final double STEP = 1e-6;
    private static final double TOLERANCE = 1e-5;
    private static final int ELEMENTS_PER_INPUT = 48;

    private final Execution execution;
    private final List<Operand> operands;

    private GradientCheck(Execution execution) {
        this.execution = execution;
        this.operands = execution.prepare(new ArrayList<>()).operands;
    }

    static Optional<String> fault(Case subject) {
        Execution execution = new Execution(subject, Type.F64, false);
        Outcome analytic = execution.run();
        if (!analytic.returned()) {
            return Optional.of("gradient in f64 " + analytic);
        }
        try {
            return new GradientCheck(execution).compare(analytic.results);
        } catch (RuntimeException e) {
            return Optional.of("forward op " + Outcome.of(e));
        }
    }

    private Optional<String> compare(Tensor[] gradients) {
        int[] inputs = differentiated(gradients.length);
        BadCase.unless(inputs.length <= gradients.length, "@wrt lists more inputs than there are outputs");
        BadCase.unless(Arrays.stream(inputs).anyMatch(input -> input >= 0), "no input is differentiable");
        return IntStream.range(0, inputs.length)
                .filter(output -> inputs[output] >= 0)
                .mapToObj(output -> compare(gradients[output].values(), inputs[output]))
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** For each output, the input that it is the gradient of, or -1. */
    private int[] differentiated(int outputs) {
        Case subject = execution.subject;
        if (subject.has(Mark.WRT)) {
            return Syntax.split(subject.value(Mark.WRT), ',').stream()
                    .mapToInt(input -> input.equals("_") ? -1 : Integer.parseInt(input))
                    .toArray();
        }
        List<String> forwarded = subject.forward().operands;
        return IntStream.range(0, outputs)
                .map(input -> forwarded.contains("in" + input)
                                && operands.get(input).isFreshInput()
                                && operands.get(input).value.type == Type.F64
                        ? input
                        : -1)
                .toArray();
    }

    private Optional<String> compare(double[] gradient, int input) {
        int length = operands.get(input).value.length();
        if (gradient.length != length) {
            return Optional.of("input " + input + " has " + length + " elements, its gradient " + gradient.length);
        }
        List<Integer> elements = IntStream.range(0, length).boxed().collect(Collectors.toList());
        Collections.shuffle(elements, new Random(length));
        for (int element : elements.subList(0, Math.min(length, ELEMENTS_PER_INPUT))) {
            double slope = (objective(input, element, STEP) - objective(input, element, -STEP)) / (2 * STEP);
            if (!Double.isFinite(slope) || !Comparison.close(gradient[element], slope, TOLERANCE, 1)) {
                return Optional.of(String.format(
                        "gradient of input %d, element %d, is %s; finite differences give %s",
                        input, element, gradient[element], slope));
            }
        }
        return Optional.empty();
    }

    /** The forward outputs weighed by their {@code eps} operands or, as for a loss, the sum of the first. */
    private double objective(int input, int element, double nudge) {
        Tensor original = operands.get(input).value;
        double[] values = original.values();
        values[element] += nudge;
        List<Operand> nudged = new ArrayList<>(operands);
        nudged.set(input, Operand.input(Tensor.of(original.type, original.shape, values)));
        List<Tensor> outputs = execution.forward(nudged);

        List<String> tokens = execution.subject.last().operands;
        if (tokens.stream().allMatch(token -> Execution.weighedOutput(token) < 0)) {
            return Arrays.stream(outputs.get(0).values()).sum();
        }
        double sum = 0;
        for (int position = 0; position < tokens.size(); position++) {
            int weighed = Execution.weighedOutput(tokens.get(position));
            if (weighed >= 0) {
                double[] output = outputs.get(weighed).values();
                double[] weights = operands.get(position).value.values();
                sum += IntStream.range(0, output.length)
                        .mapToDouble(i -> output[i] * weights[i % weights.length])
                        .sum();
            }
        }
        return sum;
    }
}
