package rs.nd4j.mend;

import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndSet;
import org.nd4j.linalg.api.ops.impl.transforms.same.TimesOneMinus;
import org.nd4j.linalg.indexing.conditions.Conditions.ConditionMode;
import rs.nd4j.compat.Callers;
import rs.nd4j.compat.Fields;

/**
 * The ops of {@code sd.replaceWhere}, which load as {@link CompareAndSet} without the field for their condition's mode.
 * They run all the same, by their extra arguments, but what they write then cannot be read.
 */
public final class Replacements {
    private static final int EXTRAS = 4;

    private Replacements() {}

    static void restoreMode(CompareAndSet op) {
        Object[] extras = op.getExtraArgs();
        if (op.getSameDiff() != null && extras != null && Fields.read(op, CompareAndSet.class, "mode") == null) {
            ConditionMode mode = ConditionMode.fromNumber(((Number) extras[EXTRAS - 1]).intValue());
            op.setValueFor(Fields.of(CompareAndSet.class, "mode"), mode);
        }
    }

    /** A loaded graph may be differentiated before we see it, so its copy needs a class that reads nothing. */
    private static int numberFor(int own) {
        boolean copying = Callers.include("org.nd4j.autodiff.samediff.SameDiff", "createGradFunction");
        return copying ? new TimesOneMinus().opNum() : own;
    }

    /** Undoes {@link #numberFor}. The op that stood in has no extra arguments of its own. */
    static void restoreClass(DifferentialFunction standIn) {
        if (standIn.getExtraArgs() != null && standIn.getExtraArgs().length == EXTRAS) {
            OpMends.replace(standIn, new CompareAndSet());
        }
    }

    /** The table's op, which SameDiff asks for the number to write. */
    public static final class SavedCompareAndSet extends CompareAndSet {
        @Override
        public int opNum() {
            return numberFor(super.opNum());
        }
    }
}
