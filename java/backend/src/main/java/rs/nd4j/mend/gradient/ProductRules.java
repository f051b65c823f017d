package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;

/** Products of matrices and tensors. */
final class ProductRules {
    private ProductRules() {}

    static void addTo(Rules rules) {
        rules.add("matmul", ProductRules::matmul);
        rules.add("batched_gemm", ProductRules::batchedGemm);
        rules.addTwin("tensormmul");
        rules.add(
                "cross",
                op -> each(
                        op.input(1).apply("cross", op.gradient()), op.gradient().apply("cross", op.x())));
    }

    /** {@code sd.batchMmul} adds its constant alphas and betas as variables, which training must leave as they are. */
    private static List<Value> batchedGemm(Node op) {
        int count = op.outputs().size();
        int first = op.inputs().size() - 2 * count;
        Value[] gradients = new Value[op.inputs().size()];
        for (int index = 0; index < count; index++) {
            List<Value> factors = List.of(op.input(first + index), op.input(first + count + index));
            Value gradient = op.gradient(index);
            if (first > 0) {
                gradient = gradient.times(op.x().apply("gather", op.graph.integer(index)));
            }
            List<Value> pair = Step.of("matmul_bp")
                    .inputs(factors)
                    .inputs(gradient)
                    .integers(transposes(op, 0), transposes(op, 1))
                    .resultsLike(factors);
            gradients[first + index] = pair.get(0);
            gradients[first + count + index] = pair.get(1);
        }
        return each(gradients);
    }

    /** CBLAS spells it 112. */
    private static long transposes(Node op, int factor) {
        return op.integer(factor, 0) == 1 || op.integer(factor, 0) == 112 ? 1 : 0;
    }

    /** A third input is the bias of an imported Gemm, which counts beta times. */
    private static List<Value> matmul(Node op) {
        List<Value> factors = op.inputs().subList(0, 2);
        List<Value> gradients =
                op.call("matmul_bp").inputs(factors).inputs(op.gradient()).resultsLike(factors);
        if (op.inputs().size() == 2) {
            return gradients;
        }
        double beta = op.real(1, 0);
        return each(
                gradients.get(0),
                gradients.get(1),
                op.gradient().summedLike(op.input(2)).times(beta));
    }
}
