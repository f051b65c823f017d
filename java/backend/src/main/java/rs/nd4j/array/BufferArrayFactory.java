package rs.nd4j.array;

import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.BaseNDArrayFactory;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.RustBuffer;

/** The factory methods that allocate an array, or lay one over an existing buffer. */
abstract class BufferArrayFactory extends BaseNDArrayFactory {
    BufferArrayFactory(DataType type, char order) {
        super(type, order);
    }

    @Override
    public INDArray create(int[] shape, char ordering) {
        return create(longs(shape), ordering);
    }

    @Override
    public INDArray create(long[] shape, char ordering) {
        return RustArray.zeros(Nd4j.dataType(), shape, ordering);
    }

    @Override
    public INDArray create(long rows, long columns, long[] stride, long offset) {
        return create(new long[] {rows, columns}, stride, offset);
    }

    @Override
    public INDArray create(DataType type, long[] shape, char ordering, MemoryWorkspace workspace) {
        return RustArray.allocate(type, shape, ordering, true, workspace);
    }

    @Override
    public INDArray create(DataType type, long[] shape, long[] strides, char ordering, MemoryWorkspace workspace) {
        Shape.assertValidOrder(ordering);
        Layout layout = Layout.strided(type, shape, strides, ordering);
        long length = Math.max(layout.info.getLength(), Strides.span(layout.info));
        return new RustArray(RustBuffer.allocate(type, length, true, workspace), layout);
    }

    @Override
    public INDArray create(
            DataType type, long[] shape, long[] paddings, long[] offsets, char ordering, MemoryWorkspace workspace) {
        return new RustArray(type, shape, paddings, offsets, ordering, workspace);
    }

    @Override
    public INDArray createUninitialized(int[] shape, char ordering) {
        return createUninitialized(longs(shape), ordering);
    }

    @Override
    public INDArray createUninitialized(long[] shape, char ordering) {
        return unspecified(
                Nd4j.dataType(), shape, ordering, Nd4j.getMemoryManager().getCurrentWorkspace());
    }

    @Override
    public INDArray createUninitialized(DataType type, long[] shape, char ordering, MemoryWorkspace workspace) {
        return unspecified(type, shape, ordering, workspace);
    }

    @Override
    public INDArray createUninitializedDetached(DataType type, char ordering, long... shape) {
        return unspecified(type, shape, ordering, null);
    }

    @Override
    public INDArray empty(DataType type) {
        return RustArray.empty(type);
    }

    @Override
    public INDArray create(DataBuffer data) {
        return create(data, new long[] {1, data.length()});
    }

    @Override
    public INDArray create(int[] shape, DataBuffer data) {
        return create(data, longs(shape));
    }

    @Override
    public INDArray create(DataBuffer data, int[] shape) {
        return create(data, longs(shape));
    }

    @Override
    public INDArray create(DataBuffer data, long[] shape) {
        return dense(data, shape, 0, order);
    }

    @Override
    public INDArray create(DataBuffer data, int[] shape, long offset) {
        return dense(data, longs(shape), offset, order);
    }

    @Override
    public INDArray create(DataBuffer data, long rows, long columns, int[] stride, long offset) {
        return create(data, new long[] {rows, columns}, longs(stride), offset, order);
    }

    @Override
    public INDArray create(DataBuffer data, int[] shape, int[] stride, long offset) {
        return create(data, shape, stride, offset, order);
    }

    @Override
    public INDArray create(DataBuffer data, int[] shape, int[] stride, long offset, char ordering) {
        return create(data, longs(shape), longs(stride), offset, ordering);
    }

    @Override
    public INDArray create(DataBuffer data, long[] shape, long[] stride, long offset) {
        return create(data, shape, stride, offset, order);
    }

    @Override
    public INDArray create(DataBuffer data, long[] shape, long[] stride, long offset, char ordering) {
        return create(data, shape, stride, offset, ordering, data.dataType());
    }

    @Override
    public INDArray create(DataBuffer data, long[] shape, long[] stride, long offset, long ews, char ordering) {
        Shape.assertValidOrder(ordering);
        return over(data, offset, Layout.of(shape, stride, ews, ordering, Layout.flagsOf(data.dataType())));
    }

    @Override
    public INDArray create(DataBuffer data, long[] shape, long[] stride, long offset, char ordering, DataType type) {
        Shape.assertValidOrder(ordering);
        return over(data, offset, Layout.strided(type, shape, stride, ordering));
    }

    final INDArray dense(DataBuffer data, long[] shape, long offset, char ordering) {
        return over(data, offset, Layout.dense(data.dataType(), shape, ordering));
    }

    /** Outside workspaces it holds zeros, which nd4j-api leans on: an imported Gemm adds to its output, for one. */
    static RustArray unspecified(DataType type, long[] shape, char ordering, MemoryWorkspace workspace) {
        Layout layout = Layout.dense(type, shape, ordering);
        return new RustArray(RustBuffer.unspecified(type, layout.info.getLength(), workspace), layout);
    }

    static long[] longs(int[] values) {
        return ArrayUtil.toLongArray(values);
    }

    /** The offset counts from the start of the whole allocation, even if the buffer is itself a view. */
    private static INDArray over(DataBuffer data, long offset, Layout layout) {
        if (offset <= 0) {
            return new RustArray(data, layout);
        }
        return new RustArray(Nd4j.createBuffer(data, offset, Strides.span(layout.info)), layout);
    }
}
