package rs.nd4j.mend;

import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.imports.converters.ImportClassMapping;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.custom.Eig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Col2Im;
import org.nd4j.linalg.api.ops.impl.loss.CtcLoss;
import org.nd4j.linalg.api.ops.impl.loss.bp.CtcLossBp;
import org.nd4j.linalg.api.ops.impl.reduce.TensorMmulBp;
import org.nd4j.linalg.api.ops.impl.shape.CreateView;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayRemove;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Svd;
import org.nd4j.linalg.api.ops.impl.transforms.dtype.MinMaxDataType;
import org.nd4j.linalg.api.ops.impl.transforms.floating.SqrtM;

/**
 * The classes that stand in for those of nd4j-api that cannot read back what they wrote. SameDiff takes them for the
 * ops of a graph that it loads, and of the copy that it differentiates. A file names only the op, never the class.
 * {@code OpValidation} wants a loaded op to have its original's class, so only an op that cannot load at all gets one.
 */
public final class LoadedOps {
    private LoadedOps() {}

    /** Only while nd4j-api builds its table of classes; see {@link Descriptors}. */
    static void register() {
        List<DifferentialFunction> ops = List.of(
                new CreateView(),
                new CtcLossBp(),
                new Eig(),
                new MinMaxDataType(),
                new SqrtM(),
                new TensorArrayRemove(),
                new TensorMmulBp(),
                new LoadedCol2Im(),
                new LoadedCtcLoss(),
                new LoadedPnormPooling(),
                new LoadedSvd(),
                new LoadingLstmLayer(),
                new Replacements.SavedCompareAndSet(),
                new SavedVariance());
        ops.forEach(op -> ImportClassMapping.getOpNameMapping().put(op.opName(), op));
    }

    /** Reads as a number the mode of padding that it wrote as text. The kernel needs only the integer arguments. */
    public static final class LoadedCol2Im extends Col2Im {
        @Override
        public Map<String, Object> propertiesForFunction() {
            return Map.of();
        }

        @Override
        public void setPropertiesForFunction(Map<String, Object> properties) {}
    }

    /** Missing from the table, and cannot say the type of its result. */
    public static final class LoadedCtcLoss extends CtcLoss {
        @Override
        public List<DataType> calculateOutputDataTypes(List<DataType> inputTypes) {
            return List.of(inputTypes.get(1));
        }
    }

    /** Missing from the table, as {@code Pooling2D} takes this name only from its configuration. */
    public static final class LoadedPnormPooling extends DynamicCustomOp {
        @Override
        public String opName() {
            return "pnormpool2d";
        }

        @Override
        public List<DataType> calculateOutputDataTypes(List<DataType> inputTypes) {
            return inputTypes;
        }
    }

    /** Counts its outputs by a field that it does not read back, and so would lose U and V. */
    public static final class LoadedSvd extends Svd {
        @Override
        public int getNumOutputs() {
            return -1;
        }
    }

    /** Never part of a graph: SameDiff asks the table's op for its number just before it writes any variance. */
    public static final class SavedVariance extends Variance {
        @Override
        public int opNum() {
            SavedProperties.mend();
            return super.opNum();
        }
    }
}
