package rs.nd4j.call;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.BaseNDArray;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;

/** What a call needs of the backend's arrays. It is a class, as testing for an interface would slow small calls. */
@SuppressWarnings({"unchecked", "overrides"}) // BaseNDArray implements a raw Iterable, and drops some varargs.
public abstract class OperandArray extends BaseNDArray {
    private static final long serialVersionUID = 1;

    protected OperandArray() {}

    protected OperandArray(
            DataType type, long[] shape, long[] paddings, long[] offsets, char order, MemoryWorkspace workspace) {
        super(type, shape, paddings, offsets, order, workspace);
    }

    /** The shape information itself, which other arrays share and nobody may change. */
    public final JvmShapeInfo info() {
        return jvmShapeInfo;
    }

    /** Whether the elements lie side by side, in either order. */
    protected abstract boolean isDense();
}
