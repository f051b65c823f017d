package rs.nd4j.mend.graph;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseOp;
import rs.nd4j.compat.Fields;
import rs.nd4j.mend.OpMends;
import rs.nd4j.mend.gradient.Backpropagation;

/**
 * Takes {@code createGradFunction} over. That copies the graph, adds a variable as the seed, differentiates, and adds a
 * last variable. Between those two we show it {@link Probe}s, so that it finds nothing to differentiate and only tells
 * us which variables are losses and which need a gradient. Then we differentiate the copy ourselves.
 */
final class Takeover extends ForwardingHolder {
    private static final String SEED = "one-var";
    private static final String LAST = "grad";

    private final SameDiff copy;
    private final List<Variable> originals = new ArrayList<>();
    private final Set<String> losses = new LinkedHashSet<>();
    private final Set<String> wanted = new LinkedHashSet<>();

    private Takeover(SameDiff copy) {
        super(copy.getVariablesArrays());
        this.copy = copy;
    }

    /** For a copy that is still being made. */
    static void begin(SameDiff copy) {
        copy.setVariablesArrays(new Takeover(copy));
    }

    @Override
    public void setArray(String name, INDArray array) {
        super.setArray(name, array);
        if (name.equals(SEED)) {
            originals.addAll(copy.getVariables().values());
            originals.forEach(original -> copy.getVariables().put(original.getName(), new Probe(original)));
        } else if (name.equals(LAST) && !originals.isEmpty()) {
            originals.forEach(original -> copy.getVariables().put(original.getName(), original));
            copy.setVariablesArrays(holder);
            Arrays.stream(copy.ops()).forEach(Takeover::detachArrays);
            OpMends.mendAll(copy);
            Backpropagation.run(copy, losses, wanted);
        }
    }

    /** The copy outlives the workspace that it is made in, such as that of a DL4J layer with a {@code SameDiffLoss}. */
    private static void detachArrays(DifferentialFunction op) {
        Fields.detach(op, DifferentialFunction.class, "scalarValue");
        if (op instanceof BaseOp) {
            Fields.detach(op, BaseOp.class, "dimensionz");
        }
    }

    /** A variable that comes from no op, and seems to have its gradient. */
    private final class Probe extends Variable {
        Probe(Variable original) {
            name = original.getName();
            variable = original.getVariable();
        }

        @Override
        public void setGradient(SDVariable seed) {
            losses.add(name);
        }

        @Override
        public SDVariable getGradient() {
            wanted.add(name);
            return variable;
        }
    }
}
