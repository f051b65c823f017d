package rs.nd4j.plan;

import java.util.Objects;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.buffer.DataType;

/** A variable of a graph as it was when it was translated. */
final class Declaration {
    final String name;
    final VariableType kind;
    final DataType type;

    /** The name of the op that computes it, or null. */
    final String op;

    private final Variable variable;

    Declaration(SameDiff graph, String name) throws NoPlan {
        variable = graph.getVariables().get(name);
        if (variable == null) {
            throw new NoPlan("there is no variable \"" + name + "\"");
        }
        this.name = name;
        kind = variable.getVariable().getVariableType();
        type = variable.getVariable().dataType();
        op = variable.getOutputOfOp();
        if (type == null || type == DataType.UTF8 || type == DataType.UNKNOWN || kind == VariableType.SEQUENCE) {
            throw new NoPlan("variable \"" + name + "\" is not an array of numbers or booleans");
        }
        if (!GraphOp.orEmpty(variable.getControlDeps()).isEmpty()) {
            throw new NoPlan("variable \"" + name + "\" has control dependencies");
        }
        if (isComputed() ? op == null || !graph.getOps().containsKey(op) : op != null) {
            throw new NoPlan("variable \"" + name + "\" is neither an input nor the result of an op");
        }
    }

    boolean isComputed() {
        return kind == VariableType.ARRAY;
    }

    boolean isIn(SameDiff graph) {
        return graph.getVariables().get(name) == variable;
    }

    boolean isUnchanged() {
        return variable.getVariable().getVariableType() == kind
                && variable.getVariable().dataType() == type
                && Objects.equals(variable.getOutputOfOp(), op)
                && GraphOp.orEmpty(variable.getControlDeps()).isEmpty();
    }
}
