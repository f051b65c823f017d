package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;

/** Products of matrices and tensors. */
final class ProductRules {
    private ProductRules() {}

    static void addTo(Rules rules) {
        rules.add("matmul", ProductRules::matmul);
        rules.addTwin("tensormmul");
        rules.add(
                "cross",
                op -> each(
                        op.input(1).apply("cross", op.gradient()), op.gradient().apply("cross", op.x())));
    }

    /** A third input is the bias of an imported Gemm, which counts beta times. */
    private static List<Value> matmul(Node op) {
        List<Value> factors = op.inputs().subList(0, 2);
        List<Value> gradients =
                op.call("matmul_bp").inputs(factors).inputs(op.gradient()).resultsLike(factors);
        if (op.inputs().size() == 2) {
            return gradients;
        }
        double beta = op.floats().length > 1 ? op.floats()[1] : 0;
        return each(
                gradients.get(0),
                gradients.get(1),
                op.gradient().summedLike(op.input(2)).times(beta));
    }
}
