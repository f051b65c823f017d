package rs.nd4j.mend.imports;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.ir.OpNamespace.OpDescriptor;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.samediff.frameworkimport.hooks.PostImportHook;
import org.nd4j.samediff.frameworkimport.hooks.annotations.HookResult;
import org.nd4j.samediff.frameworkimport.hooks.annotations.PostHookRule;
import rs.nd4j.mend.OpMends;

/**
 * ONNX's Dropout copies its input unless a third one says that the model is training. The importer always drops, and
 * takes the share to drop for the share to keep.
 */
@PostHookRule(
        nodeNames = {},
        opNames = "Dropout",
        frameworkName = "onnx")
public final class OnnxDropout implements PostImportHook {
    @Override
    public HookResult postProcess(
            SameDiffOp node, SameDiff graph, Map<String, ?> attributes, OpDescriptor descriptor, List<String> outputs) {
        DifferentialFunction dropout = graph.getVariableOutputOp(outputs.get(0));
        List<String> inputs = node.getInputsToOp();
        if (inputs.size() > 2) {
            SDVariable x = dropout.arg();
            double ratio = graph.getArrForVarName(inputs.get(1)).getDouble(0);
            SDVariable dropped = graph.nn.dropoutInverted(x, 1 - ratio);
            // The importer turns a scalar into a matrix.
            SDVariable training = graph.any(graph.getVariable(inputs.get(2)));
            graph.replaceArgFor(0, graph.where(dropped, x, training), dropout);
        }
        OpMends.replace(dropout, new Identity());
        dropout.outputVariable().setDataType(dropout.arg().dataType());
        return new HookResult();
    }
}
