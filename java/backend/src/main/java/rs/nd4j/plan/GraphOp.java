package rs.nd4j.plan;

import java.util.ArrayList;
import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Table;
import rs.nd4j.mend.KernelOp;

/** An op of a graph as it was when it was translated. */
final class GraphOp {
    final DifferentialFunction op;
    final List<String> inputs;
    final List<String> outputs;

    /** Null, as the arguments are, for an identity, whose result SameDiff takes to be its input itself. */
    final NativeOp kernel;

    final Arguments arguments;

    private final String name;
    private final SameDiffOp entry;

    GraphOp(SameDiff graph, SameDiffOp entry) throws NoPlan {
        this.entry = entry;
        name = entry.getName();
        op = entry.getOp();
        inputs = List.copyOf(orEmpty(entry.getInputsToOp()));
        outputs = List.copyOf(orEmpty(entry.getOutputsOfOp()));
        try {
            if (hasControlDependencies(entry)) {
                throw new NoPlan("it has control dependencies");
            }
            List<SDVariable> results = new ArrayList<>();
            outputs.forEach(output -> results.add(graph.getVariable(output)));
            boolean isIdentity = op instanceof Identity && inputs.size() == 1 && outputs.size() == 1;
            if (isIdentity && results.get(0).dataType() != op.arg().dataType()) {
                throw new NoPlan("its type is not as declared");
            }
            arguments = isIdentity ? null : Arguments.of(op);
            kernel = isIdentity ? null : Eligibility.kernel(op, arguments, results);
        } catch (NoPlan refusal) {
            String variable = String.join(", ", outputs);
            throw new NoPlan("op [" + op.opName() + "] for variable \"" + variable + "\": " + refusal.getMessage());
        }
    }

    /** The inputs that are arrays for the kernel. */
    List<String> operands() {
        Table table = kernel.table();
        boolean isUnary = table == Table.TRANSFORM_BOOL || Arguments.readsAxes(op);
        return isUnary ? inputs.subList(0, 1) : inputs;
    }

    /** Whether the op holds one more array, which follows its operands. */
    boolean holdsScalar() {
        return op instanceof ScalarOp && inputs.size() == 1;
    }

    boolean isIn(SameDiff graph) {
        return graph.getOps().get(name) == entry && entry.getOp() == op;
    }

    boolean hasSameEdges() {
        return areEqual(inputs, orEmpty(entry.getInputsToOp()))
                && areEqual(outputs, orEmpty(entry.getOutputsOfOp()))
                && !hasControlDependencies(entry);
    }

    /** Makes no iterator, as {@code equals} would. */
    private static boolean areEqual(List<String> known, List<String> now) {
        if (known.size() != now.size()) {
            return false;
        }
        for (int index = 0; index < known.size(); index++) {
            if (!known.get(index).equals(now.get(index))) {
                return false;
            }
        }
        return true;
    }

    /** Our own ops wait only so that {@code fit} updates no variable too early, which it cannot do during a plan. */
    private static boolean hasControlDependencies(SameDiffOp entry) {
        boolean waits = !orEmpty(entry.getControlDeps()).isEmpty()
                || !orEmpty(entry.getVarControlDeps()).isEmpty();
        return waits && !(entry.getOp() instanceof KernelOp);
    }

    static List<String> orEmpty(List<String> names) {
        return names == null ? List.of() : names;
    }
}
