package rs.nd4j.exec;

import java.util.List;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.Variable;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.impl.reduce.bp.BaseReductionBp;
import org.nd4j.linalg.api.ops.impl.reduce.bp.CumProdBp;
import org.nd4j.linalg.api.ops.impl.reduce.bp.CumSumBp;
import rs.nd4j.ApiVersion;

/**
 * SameDiff differentiates a copy of the graph, in which {@code CumSum} and {@code CumProd} keep their integer arguments
 * but lose the fields from which they build their gradients. So those get the wrong axes and direction.
 */
final class ScanGradients {
    private ScanGradients() {}

    /** The integer arguments of the scan that SameDiff derived this op from, or null if it is no such op. */
    static long[] forwardArguments(BaseReductionBp op) {
        SameDiff graph = op.getSameDiff();
        if (graph == null || !(op instanceof CumSumBp || op instanceof CumProdBp) || !ApiVersion.HAS_VARIABLE_TRIE) {
            return null;
        }
        String[] inputs = op.argNames();
        List<String> consumers = graph.getVariables().get(inputs[0]).getInputsForOp();
        for (String name : consumers) {
            DifferentialFunction scan = graph.getOpById(name);
            if (op.opName().equals(scan.opName() + "_bp") && scan.args().length == 1 && hasGradient(scan, inputs[1])) {
                return ((CustomOp) scan).iArgs();
            }
        }
        return null;
    }

    private static boolean hasGradient(DifferentialFunction scan, String gradientName) {
        Variable result = scan.getSameDiff().getVariables().get(scan.outputVariablesNames()[0]);
        SDVariable gradient = result.getGradient();
        return gradient != null && gradient.name().equals(gradientName);
    }
}
