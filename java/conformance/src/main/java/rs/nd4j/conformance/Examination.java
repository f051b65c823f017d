package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.nd4j.linalg.factory.Nd4j;

/** The tests that follow from any case: other layouts, supplied outputs, in place, misuse and gradients. */
final class Examination {
    private final Case subject;
    private final Execution execution;
    private final List<String> faults = new ArrayList<>();
    private final Outcome plain;

    private Examination(Case subject, Type type) {
        this.subject = subject;
        this.execution = new Execution(subject, type, false);
        this.plain = execution.run();
    }

    /** The plain outcome, with the faults of all generic tests. */
    static Outcome of(Case subject, Type type) {
        for (Call step : subject.steps) {
            // Otherwise a misspelt name would pass as refused.
            if (!step.isNumbered()
                    && !Nd4j.getExecutioner().getCustomOperations().containsKey(step.op)) {
                return new Outcome(Outcome.Kind.INVALID, "no op is registered as " + step.op);
            }
        }
        return new Examination(subject, type).examine();
    }

    private Outcome examine() {
        if (!plain.returned() || subject.mustThrow()) {
            return plain;
        }
        faults.addAll(Arrays.asList(plain.faults));
        for (Layout layout : Layout.values()) {
            if (layout != Layout.C) {
                expectSame(layout + " inputs", layout, invocation -> invocation.inputLayout = layout);
            }
            expectSame(layout + " outputs", layout, invocation -> supplyOutputs(invocation, layout));
            expectSame(layout + " in place", layout, invocation -> runInPlace(invocation, layout));
        }
        if (execution.type == subject.types().get(0)) {
            Misuse.fault(execution).ifPresent(faults::add);
            if (subject.isGradient()) {
                GradientCheck.fault(subject).ifPresent(faults::add);
            }
        }
        plain.faults = faults.toArray(String[]::new);
        return plain;
    }

    private void expectSame(String name, Layout layout, Consumer<Invocation> variation) {
        if (!faults.isEmpty() || layout == Layout.STRIDED && subject.has(Mark.DENSE)) {
            return;
        }
        Outcome varied = execution.run(variation);
        String upTo = layout == Layout.F && subject.has(Mark.MEMORYORDER) ? "shape" : subject.value(Mark.UPTO);
        Stream.concat(
                        new Comparison(upTo, execution.type).difference(varied, plain, "plain").stream(),
                        Arrays.stream(varied.faults))
                .forEach(fault -> faults.add(name + ": " + fault));
    }

    private void supplyOutputs(Invocation invocation, Layout layout) {
        invocation.outputLayout = layout;
        if (subject.has(Mark.INPLACE) || invocation.operands.stream().anyMatch(operand -> operand.isOutput)) {
            return;
        }
        int outputs = plain.results.length - (subject.changesInputs() ? invocation.operands.size() : 0);
        for (Tensor result : Arrays.copyOf(plain.results, outputs)) {
            Tensor garbage = result.text == null
                    ? Placed.garbage(result.type, result.shape)
                    : Tensor.of(Type.STR, result.shape, new double[result.length()]);
            invocation.operands.add(Operand.input(garbage).asOutput());
        }
    }

    /** Makes the first input the first output too, where they match. */
    private void runInPlace(Invocation invocation, Layout layout) {
        List<Operand> operands = invocation.operands;
        if (subject.changesInputs()
                || operands.isEmpty()
                || !operands.get(0).isFreshInput()
                || plain.results.length == 0
                || !operands.get(0).value.hasFormOf(plain.results[0])) {
            return;
        }
        invocation.inputLayout = layout;
        supplyOutputs(invocation, layout);
        IntStream.range(0, operands.size())
                .filter(position -> operands.get(position).isOutput)
                .findFirst()
                .ifPresent(position -> operands.set(position, Operand.alias(0).asOutput()));
    }
}
