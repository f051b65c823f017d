package rs.nd4j.array;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.OperandArray;
import rs.nd4j.memory.RustBuffer;

/** The half of {@link RustArray} that answers questions about the shape, and reads and writes single elements. */
@SuppressWarnings({"unchecked", "overrides"}) // BaseNDArray implements a raw Iterable, and drops some varargs.
abstract class StridedArray extends OperandArray {
    private static final long serialVersionUID = 1;

    // The inherited fields are volatile, and a new array can do without the two fences of assigning them.
    private static final VarHandle DATA = inheritedBuffer("data");
    private static final VarHandle SHAPE_INFORMATION = inheritedBuffer("shapeInformation");

    StridedArray(DataBuffer buffer, Layout layout) {
        jvmShapeInfo = layout.info;
        SHAPE_INFORMATION.setRelease(this, (DataBuffer) layout.buffer);
        DATA.setRelease(this, buffer);
    }

    StridedArray(DataType type, long[] shape, long[] paddings, long[] offsets, char order, MemoryWorkspace workspace) {
        super(type, shape, paddings, offsets, order, workspace);
    }

    @Override
    protected final boolean isDense() {
        return Strides.isDense(jvmShapeInfo, 'c') || Strides.isDense(jvmShapeInfo, 'f');
    }

    final RustBuffer buffer() {
        return RustBuffer.cast(data);
    }

    /** Whether the array has elements, and holds them uncompressed. */
    final boolean isPlain() {
        return !compressed && jvmShapeInfo.getLength() > 0 && data instanceof RustBuffer;
    }

    // Shape. Arrays share their shape information, and callers do modify what these methods return.

    @Override
    public long[] shape() {
        return jvmShapeInfo.getShape().clone();
    }

    @Override
    public long[] stride() {
        return jvmShapeInfo.getStride().clone();
    }

    @Override
    public long[] shapeInfoJava() {
        return jvmShapeInfo.getJavaShapeInformation().clone();
    }

    @Override
    public long size(int axis) {
        return axis >= 0 && axis < rank() ? jvmShapeInfo.getShape()[axis] : super.size(axis);
    }

    @Override
    public int stride(int axis) {
        return axis >= 0 && axis < rank() ? (int) jvmShapeInfo.getStride()[axis] : super.stride(axis);
    }

    @Override
    public long length() {
        return jvmShapeInfo.getLength();
    }

    @Override
    public int elementWiseStride() {
        return (int) jvmShapeInfo.getEws();
    }

    @Override
    public boolean isEmpty() {
        return (jvmShapeInfo.getExtras() & ArrayOptionsHelper.ATYPE_EMPTY_BIT) != 0;
    }

    @Override
    public boolean isScalar() {
        return length() == 1 && rank() <= 2;
    }

    /** nd4j-api takes no array of strings for a view, and would then store or copy its whole buffer. */
    @Override
    public boolean isView() {
        return isPlain() && isS()
                ? data.originalDataBuffer() != null || length() < buffer().elementCount()
                : super.isView();
    }

    final void setLayout(Layout layout) {
        shapeInformation = layout.buffer;
        jvmShapeInfo = layout.info;
    }

    @Override
    public LongShapeDescriptor shapeDescriptor() {
        return LongShapeDescriptor.fromShape(shape(), stride(), elementWiseStride(), ordering(), dataType(), isEmpty());
    }

    // Elements

    @Override
    public double getDouble(long index) {
        long at = Positions.linear(this, index);
        return at < 0 ? super.getDouble(index) : data.getDouble(at);
    }

    /** Sorting rows, as an exact ROC does, makes dozens of these calls for each row. */
    @Override
    public double getDouble(long row, long column) {
        long at = Positions.inMatrix(this, row, column);
        return at < 0 ? super.getDouble(row, column) : data.getDouble(at);
    }

    @Override
    public double getDouble(long... indexes) {
        long at = Positions.of(this, indexes);
        return at < 0 ? super.getDouble(indexes) : data.getDouble(at);
    }

    @Override
    public double getDouble(int... indexes) {
        long at = Positions.of(this, ArrayUtil.toLongArray(indexes));
        return at < 0 ? super.getDouble(indexes) : data.getDouble(at);
    }

    @Override
    public long getLong(long index) {
        long at = Positions.linear(this, index);
        return at < 0 ? super.getLong(index) : data.getLong(at);
    }

    @Override
    public long getLong(long... indexes) {
        long at = Positions.of(this, indexes);
        return at < 0 ? super.getLong(indexes) : data.getLong(at);
    }

    /** The inherited method refuses BFLOAT16 and most unsigned types. */
    @Override
    public Number getNumber(long... indexes) {
        if (isR()) {
            return getDouble(indexes);
        }
        return getLong(indexes);
    }

    @Override
    public String getString(long index) {
        if (!isS()) {
            throw new UnsupportedOperationException("getString needs an array of type UTF8, got " + dataType());
        }
        long at = Positions.linear(this, index);
        if (at < 0) {
            throw new IllegalArgumentException("Cannot get string " + index + " from an array of " + length());
        }
        return buffer().getString(at);
    }

    @Override
    public INDArray putScalar(long index, double value) {
        return store(Positions.linear(this, index), value) ? this : super.putScalar(index, value);
    }

    @Override
    public INDArray putScalar(long row, long column, double value) {
        return store(Positions.of(this, row, column), value) ? this : super.putScalar(row, column, value);
    }

    @Override
    public INDArray putScalar(long i, long j, long k, double value) {
        return store(Positions.of(this, i, j, k), value) ? this : super.putScalar(i, j, k, value);
    }

    @Override
    public INDArray putScalar(long i, long j, long k, long l, double value) {
        return store(Positions.of(this, i, j, k, l), value) ? this : super.putScalar(i, j, k, l, value);
    }

    @Override
    public INDArray putScalar(long[] indexes, double value) {
        if (indexes.length == 1) {
            return putScalar(indexes[0], value);
        }
        return store(Positions.of(this, indexes), value) ? this : super.putScalar(indexes, value);
    }

    @Override
    public INDArray putScalar(int[] indexes, double value) {
        return putScalar(ArrayUtil.toLongArray(indexes), value);
    }

    // The inherited forms of the next three pass 64-bit integers through a double.

    @Override
    public INDArray put(int index, INDArray element) {
        return store(Positions.linear(this, index), element) ? this : super.put(index, element);
    }

    @Override
    public INDArray put(int[] indexes, INDArray element) {
        return store(Positions.of(this, ArrayUtil.toLongArray(indexes)), element) ? this : super.put(indexes, element);
    }

    @Override
    public INDArray put(int row, int column, Number element) {
        if (!isZ() || !(element instanceof Long)) {
            return super.put(row, column, element);
        }
        long at = Positions.of(this, row, column);
        return store(at, Nd4j.scalar(element.longValue())) ? this : super.put(row, column, element);
    }

    private boolean store(long at, double value) {
        if (at < 0) {
            return false;
        }
        if (value != 0 && value != 1 && isB()) {
            throw new IllegalArgumentException("A BOOL array can only take the values 0 and 1, but got " + value);
        }
        data.put(at, value);
        return true;
    }

    private boolean store(long at, INDArray element) {
        if (at < 0 || !element.isScalar()) {
            return false;
        }
        if (isZ() && element.isZ()) {
            data.put(at, element.getLong(0));
        } else {
            data.put(at, element.getDouble(0));
        }
        return true;
    }

    private static VarHandle inheritedBuffer(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(StridedArray.class, field, DataBuffer.class);
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("This version of nd4j-api has no field BaseNDArray." + field, missing);
        }
    }
}
