package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Spoils a valid call in many ways. Each must return, or throw an exception that names the op; none may panic. */
final class Misuse {
    /** Nothing near 2^31, where a size would be valid and merely slow. */
    private static final long[] EXTREMES = {0, -1, 7, -7, 1L << 44, Long.MAX_VALUE, Long.MIN_VALUE};

    private static final double[] FLOAT_EXTREMES = {0, -1, Double.NaN, Double.POSITIVE_INFINITY};

    private final Map<String, Consumer<Invocation>> mistakes = new LinkedHashMap<>();

    private Misuse(Invocation valid) {
        for (int position = 0; position < valid.operands.size(); position++) {
            if (valid.operands.get(position).isFreshInput()) {
                spoilInput(valid, position);
            }
        }
        if (!valid.owner.has(Mark.UNBOUNDED)) {
            spoilArguments(valid);
        }
        // Without these a numbered op has no constructor.
        if (!valid.call.isNumbered()) {
            IntStream.range(0, valid.operands.size())
                    .forEach(kept -> mistakes.put(
                            "only " + kept + " operands",
                            call -> call.operands
                                    .subList(kept, call.operands.size())
                                    .clear()));
            IntStream.range(0, valid.ints.length)
                    .forEach(kept -> mistakes.put(
                            "only " + kept + " integers", call -> call.ints = Arrays.copyOf(call.ints, kept)));
            mistakes.put("no floats", call -> call.floats = new double[0]);
        }
        mistakes.put(
                "all inputs empty",
                call -> call.operands.replaceAll(
                        operand -> operand.isFreshInput() ? Operand.input(emptied(operand.value, 0)) : operand));
    }

    static Optional<String> fault(Execution execution) {
        Call call = execution.subject.last();
        for (Map.Entry<String, Consumer<Invocation>> mistake :
                new Misuse(execution.prepare(new ArrayList<>())).mistakes.entrySet()) {
            Outcome outcome = execution.run(mistake.getValue());
            if (outcome.panicked()) {
                return Optional.of("with " + mistake.getKey() + ", " + outcome);
            }
            if (outcome.kind == Outcome.Kind.THREW && !namesOp(outcome, call)) {
                return Optional.of("with " + mistake.getKey() + ", the exception does not name the op; " + outcome);
            }
        }
        return Optional.empty();
    }

    /** nd4j-api checks numbered ops itself, in words that a backend cannot choose. */
    static boolean namesOp(Outcome outcome, Call call) {
        return call.isNumbered() || outcome.message.contains(call.op) || outcome.message.contains("OutOfMemoryError");
    }

    private void spoilInput(Invocation valid, int position) {
        Tensor input = valid.operands.get(position).value;
        long[] shape = input.shape == null ? new long[0] : input.shape;
        List<Tensor> wrong = new ArrayList<>(List.of(
                input.resized(),
                input.resized(input.length() + 1),
                input.resized(LongStream.concat(LongStream.of(2), Arrays.stream(shape))
                        .toArray()),
                input.resized((long[]) null),
                input.as(input.type.isFloat() ? Type.I32 : Type.F32),
                input.as(Type.BOOL)));
        if (input.length() > 0) {
            wrong.add(input.as(Type.STR));
        }
        for (int axis = 0; axis < shape.length; axis++) {
            long[] longer = shape.clone();
            longer[axis]++;
            wrong.add(input.resized(longer));
            wrong.add(emptied(input, axis));
        }
        if (input.type.isInteger() && !valid.owner.has(Mark.UNBOUNDED)) {
            for (long extreme : EXTREMES) {
                wrong.add(new Tensor(Type.I64, new long[0], new long[] {extreme}).resized(input.shape));
            }
        }
        for (Tensor tensor : wrong) {
            mistakes.put(
                    "input " + position + " = " + tensor.describe(2),
                    call -> call.operands.set(position, Operand.input(tensor)));
        }
    }

    private void spoilArguments(Invocation valid) {
        IntStream.range(0, valid.ints.length)
                .forEach(index -> Arrays.stream(EXTREMES)
                        .forEach(extreme -> mistakes.put(
                                "integer " + index + " = " + extreme, call -> call.ints[index] = extreme)));
        IntStream.range(0, valid.floats.length)
                .forEach(index -> Arrays.stream(FLOAT_EXTREMES)
                        .forEach(extreme -> mistakes.put(
                                "float " + index + " = " + extreme, call -> call.floats[index] = extreme)));
    }

    private static Tensor emptied(Tensor tensor, int axis) {
        if (tensor.shape == null || tensor.shape.length == 0 || tensor.text != null) {
            return tensor.resized((long[]) null);
        }
        long[] shape = tensor.shape.clone();
        shape[axis] = 0;
        return tensor.resized(shape);
    }
}
