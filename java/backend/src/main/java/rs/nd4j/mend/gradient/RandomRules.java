package rs.nd4j.mend.gradient;

import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.BaseOp;

/** Ops that draw random numbers. */
final class RandomRules {
    private RandomRules() {}

    static void addTo(Rules rules) {
        rules.addForFirst(
                "Random.dropout Random.dropout_inverted", op -> op.gradient().times(exposeMask(op)));
        // Their one input is a shape.
        rules.addFlat("random_normal random_bernoulli random_exponential");
        rules.add("randomuniform", RandomRules::uniform);
    }

    /** Bounds may follow the shape. A draw keeps its place between them when they move. */
    private static List<Value> uniform(Node op) {
        if (op.inputs().size() < 3) {
            return Rules.each((Value) null);
        }
        Value low = op.input(1);
        Value high = op.input(2);
        Value forHigh = op.gradient().times(op.y().minus(low)).overNonZero(high.minus(low));
        return Rules.each(null, op.gradient().minus(forHigh).totalLike(low), forHigh.totalLike(high));
    }

    /**
     * A dropped element cannot be told from one that was 0, and a second draw would differ. So the forward pass of the
     * gradient's graph is changed: the op drops ones, and the input is multiplied by what is left of those.
     */
    private static Value exposeMask(Node node) {
        SameDiff graph = node.graph.sameDiff;
        SameDiffOp op = node.op;
        Value x = node.x();
        Value y = node.y();
        Value mask = new Value(node.graph, graph.var("mask", VariableType.ARRAY, null, x.type(), (long[]) null));
        graph.replaceArgFor(0, x.ones().variable, op.getOp());
        op.setOutputsOfOp(null);
        ((BaseOp) op.getOp()).setZVertexId(null);
        graph.addOutgoingFor(new String[] {mask.variable.name()}, op.getOp());
        DifferentialFunction product = Step.of("multiply", x, mask).addToGraph(List.of(y.type()));
        graph.addOutgoingFor(new String[] {y.variable.name()}, product);
        return mask;
    }
}
