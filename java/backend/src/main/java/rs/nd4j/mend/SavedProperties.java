package rs.nd4j.mend;

import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.imports.converters.DifferentialFunctionClassHolder;
import org.nd4j.imports.converters.ImportClassMapping;
import org.nd4j.linalg.api.ops.impl.transforms.custom.DotProductAttention;
import org.nd4j.linalg.api.ops.impl.transforms.custom.MultiHeadDotProductAttention;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Callers;
import rs.nd4j.compat.Fields;

/**
 * Mends the table of the fields that SameDiff saves with each op. Building that table takes a second, so it is left
 * alone until SameDiff is about to use it.
 */
public final class SavedProperties {
    private static volatile boolean mended = !ApiVersion.IS_MENDED;

    private SavedProperties() {}

    /** Called when an array is stored in a graph. A file's arrays are loaded before its ops. */
    public static void mendIfLoading() {
        if (!mended && Callers.include("org.nd4j.autodiff.samediff.SameDiff", "fromFlatBuffers")) {
            mend();
        }
    }

    /** Called when a named op is looked up. Saving or copying an op writes its hash first. */
    static void mendIfSaving() {
        if (!mended && Callers.include("org.nd4j.autodiff.samediff.serde.FlatBuffersMapper", "getOpNum")) {
            mend();
        }
    }

    static synchronized void mend() {
        if (mended) {
            return;
        }
        DifferentialFunctionClassHolder table = DifferentialFunctionClassHolder.getInstance();
        for (DifferentialFunction op : ImportClassMapping.getOpNameMapping().values()) {
            // Loading takes an Integer for an enum, and fails. The op's arguments say the same.
            if (!op.isConfigProperties()) {
                table.getFieldsForFunction(op).values().removeIf(field -> field.getType() == Integer.class);
            }
        }
        // These are saved under another name than their field's, so a loaded op would lose its second output.
        table.getFieldsForFunction(new DotProductAttention())
                .put("outputWeights", Fields.of(DotProductAttention.class, "withWeights"));
        table.getFieldsForFunction(new MultiHeadDotProductAttention())
                .put("weights", Fields.of(MultiHeadDotProductAttention.class, "withWeights"));
        BiasFlag.addTo(table);
        mended = true;
    }
}
