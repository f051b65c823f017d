package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Runs a case at one type on this JVM's backend. */
final class Execution {
    private static final Pattern STEP_OUTPUT = Pattern.compile("\\$(\\d+)(?:\\.(\\d+))?");
    private static final Pattern OTHER_OPERAND = Pattern.compile("in(\\d+)");
    private static final Pattern FROM_FORWARD = Pattern.compile("(eps|out)(\\d*)(.*)");
    /** Keeps the generated values of different steps apart. */
    private static final int POSITIONS_PER_STEP = 50;

    final Case subject;
    final Type type;
    private final boolean widened;

    /** @param widened whether operands of the swept type, once rounded to it, are passed as DOUBLE */
    Execution(Case subject, Type type, boolean widened) {
        this.subject = subject;
        this.type = type;
        this.widened = widened;
    }

    Outcome run() {
        return run(invocation -> {});
    }

    /** Runs the case with its last step varied. */
    Outcome run(Consumer<Invocation> variation) {
        try {
            List<String> reached = new ArrayList<>();
            Invocation last = prepare(reached);
            variation.accept(last);
            List<INDArray> results = new ArrayList<>(last.run());
            reached.add(last.reached);
            List<INDArray> supplied = Arrays.asList(last.arrays(true));
            // A numbered reduction replaces an output that is its input.
            if (!supplied.isEmpty()
                    && last.operands.stream().noneMatch(operand -> operand.isOutput && operand.sameAs >= 0)) {
                results = new ArrayList<>(supplied);
            }
            if (subject.changesInputs()) {
                results.addAll(Arrays.asList(last.arrays(false)));
            }
            Outcome outcome = new Outcome(results.stream().map(Placed::read).toArray(Tensor[]::new));
            outcome.generatorState = last.call.isNumbered() ? Nd4j.getRandom().nodeState() : 0;
            outcome.reached = reached.toArray(String[]::new);
            outcome.faults = last.damage().stream().toArray(String[]::new);
            return outcome;
        } catch (RuntimeException | OutOfMemoryError | AssertionError | LinkageError e) {
            return Outcome.of(e);
        }
    }

    /** Runs every step but the last, which it returns ready to run. */
    Invocation prepare(List<String> reached) {
        List<List<INDArray>> outputs = new ArrayList<>();
        for (Call step : subject.steps.subList(0, subject.steps.size() - 1)) {
            Invocation invocation = bind(step, outputs);
            outputs.add(invocation.run());
            reached.add(invocation.reached);
        }
        return bind(subject.last(), outputs);
    }

    /** Runs the op that the case is the gradient of, on the gradient op's operands. */
    List<Tensor> forward(List<Operand> gradientOperands) {
        Call call = subject.forward();
        List<Operand> operands = new ArrayList<>();
        for (String token : call.operands) {
            Matcher other = OTHER_OPERAND.matcher(token);
            operands.add(
                    other.matches()
                            ? at(gradientOperands, other.group(1), token)
                            : operand(token, operands, subject.steps.size(), List.of()));
        }
        return new Invocation(subject, call, widened ? Type.F64 : type, operands)
                .run().stream().map(Placed::read).collect(Collectors.toList());
    }

    /** The forward output that an {@code eps} operand weighs; -1 for any other operand. */
    static int weighedOutput(String token) {
        Matcher match = FROM_FORWARD.matcher(token);
        return match.matches() && match.group(1).equals("eps") ? Integer.parseInt("0" + match.group(2)) : -1;
    }

    private Invocation bind(Call call, List<List<INDArray>> outputs) {
        List<Operand> operands = new ArrayList<>();
        for (String token : call.operands) {
            operands.add(
                    FROM_FORWARD.matcher(token).matches() ? null : operand(token, operands, outputs.size(), outputs));
        }
        List<Tensor> forward = operands.contains(null) ? forward(operands) : List.of();
        for (int position = 0; position < operands.size(); position++) {
            Matcher match = FROM_FORWARD.matcher(call.operands.get(position));
            if (match.matches()) {
                Tensor output = at(forward, "0" + match.group(2), match.group());
                boolean weight = match.group(1).equals("eps");
                operands.set(position, Operand.input(weight ? build(match.group(3), position, output.shape) : output));
            }
        }
        return new Invocation(subject, call, widened ? Type.F64 : type, operands);
    }

    private Operand operand(String token, List<Operand> earlier, int step, List<List<INDArray>> outputs) {
        if (token.startsWith("z")) {
            return operand(token.replaceFirst("^z:?", ""), earlier, step, outputs)
                    .asOutput();
        }
        Matcher output = STEP_OUTPUT.matcher(token);
        if (output.matches()) {
            return Operand.input(
                    at(at(outputs, output.group(1), token), output.group(2) == null ? "0" : output.group(2), token));
        }
        Matcher other = OTHER_OPERAND.matcher(token);
        if (other.matches()) {
            at(earlier, other.group(1), token);
            return Operand.alias(Integer.parseInt(other.group(1)));
        }
        Tensor first = earlier.isEmpty() || earlier.get(0) == null ? null : earlier.get(0).value;
        return Operand.input(
                build(token, POSITIONS_PER_STEP * step + earlier.size(), first == null ? null : first.shape));
    }

    private Tensor build(String token, int position, long[] impliedShape) {
        ArraySpec spec = new ArraySpec(token);
        Tensor tensor = spec.build(type, position, impliedShape);
        return widened && spec.isSwept() ? tensor.as(Type.F64) : tensor;
    }

    private static <T> T at(List<T> list, String index, String token) {
        int position = Integer.parseInt(index);
        BadCase.unless(position < list.size() && list.get(position) != null, token + " refers to nothing");
        return list.get(position);
    }
}
