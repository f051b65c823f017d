package rs.nd4j.mend.imports;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.ir.OpNamespace.OpDescriptor;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.samediff.frameworkimport.hooks.PostImportHook;
import org.nd4j.samediff.frameworkimport.hooks.annotations.HookResult;
import org.nd4j.samediff.frameworkimport.hooks.annotations.PostHookRule;
import rs.nd4j.mend.OpMends;

/** The importer reads none of the node's attributes, and gives every one a window of a single pixel. */
@PostHookRule(
        nodeNames = {},
        opNames = "MaxPoolWithArgmax",
        frameworkName = "tensorflow")
public final class TensorFlowMaxPoolWithArgmax implements PostImportHook {
    @Override
    public HookResult postProcess(
            SameDiffOp node, SameDiff graph, Map<String, ?> attributes, OpDescriptor descriptor, List<String> outputs) {
        if (Boolean.TRUE.equals(attributes.get("include_batch_in_index"))) {
            throw new UnsupportedOperationException(
                    "MaxPoolWithArgmax \"" + node.getName() + "\": include_batch_in_index: expected false, got true");
        }
        DynamicCustomOp op = (DynamicCustomOp) node.getOp();
        OpMends.integers(op).clear();
        for (String name : List.of("ksize", "strides")) {
            List<?> nhwc = (List<?>) attributes.get(name);
            op.addIArgument((Long) nhwc.get(1), (Long) nhwc.get(2));
        }
        // No explicit padding, no dilation, the padding mode, an unused argument, and channels last.
        op.addIArgument(0, 0, 1, 1, "SAME".equals(attributes.get("padding")) ? 1 : 0, 0, 1);
        return new HookResult();
    }
}
