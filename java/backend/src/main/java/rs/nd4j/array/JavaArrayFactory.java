package rs.nd4j.array;

import java.util.Collection;
import java.util.List;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.RustBuffer;

/** The factory methods that copy Java arrays and collections. They allocate in the current workspace, if any. */
abstract class JavaArrayFactory extends BufferArrayFactory {
    JavaArrayFactory(DataType type, char order) {
        super(type, order);
    }

    @Override
    public INDArray create(double[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            double[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            float[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(long[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            long[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(int[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            int[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(short[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            short[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(byte[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            byte[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(boolean[] data, long[] shape, long[] stride, DataType type, MemoryWorkspace workspace) {
        return create(data, shape, stride, order, type, workspace);
    }

    @Override
    public INDArray create(
            boolean[] data, long[] shape, long[] stride, char ordering, DataType type, MemoryWorkspace workspace) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(double[] data, long[] shape, char ordering) {
        return dense(buffer(data), shape, 0, ordering);
    }

    @Override
    public INDArray create(double[] data, long[] shape, long offset, Character ordering) {
        return dense(buffer(data), shape, offset, ordering);
    }

    @Override
    public INDArray create(double[] data, int[] shape, int[] stride, long offset) {
        return create(buffer(data), shape, stride, offset, order);
    }

    @Override
    public INDArray create(double[] data, int[] shape, int[] stride, long offset, char ordering) {
        return create(buffer(data), shape, stride, offset, ordering);
    }

    @Override
    public INDArray create(double[] data, long[] shape, long[] stride, long offset) {
        return create(buffer(data), shape, stride, offset, order);
    }

    @Override
    public INDArray create(double[] data, long[] shape, long[] stride, long offset, char ordering) {
        return create(buffer(data), shape, stride, offset, ordering);
    }

    @Override
    public INDArray create(double[][] rows) {
        return create(rows, order);
    }

    @Override
    public INDArray create(float[] data, long[] shape, char ordering) {
        return dense(buffer(data), shape, 0, ordering);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long offset, Character ordering) {
        return dense(buffer(data), shape, offset, ordering);
    }

    @Override
    public INDArray create(float[] data, int[] shape, int[] stride, long offset) {
        return create(buffer(data), shape, stride, offset, order);
    }

    @Override
    public INDArray create(float[] data, int[] shape, int[] stride, long offset, char ordering) {
        return create(buffer(data), shape, stride, offset, ordering);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long[] stride, long offset) {
        return create(buffer(data), shape, stride, offset, order);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long[] stride, long offset, char ordering) {
        return create(buffer(data), shape, stride, offset, ordering);
    }

    @Override
    public INDArray create(float[][] rows) {
        return create(rows, order);
    }

    @Override
    public INDArray create(double[] data, int[] shape, char ordering) {
        return dense(buffer(data), longs(shape), 0, ordering);
    }

    @Override
    public INDArray create(double[] data, int[] shape, long offset) {
        return dense(buffer(data), longs(shape), offset, order);
    }

    @Override
    public INDArray create(float[] data, int[] shape, long offset, Character ordering) {
        return dense(buffer(data), longs(shape), offset, ordering);
    }

    @Override
    public INDArray create(float[] data, long rows, long columns, int[] stride, long offset, char ordering) {
        return create(buffer(data), new long[] {rows, columns}, longs(stride), offset, ordering);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long[] stride, char ordering, long offset) {
        return create(buffer(data), shape, stride, offset, ordering);
    }

    @Override
    public INDArray create(float[] data, long[] shape, long[] stride, char ordering, DataType type) {
        return create(Nd4j.createTypedBuffer(data, type), shape, stride, 0, ordering);
    }

    @Override
    public INDArray create(List<INDArray> slices, int[] shape) {
        return create(slices, longs(shape), order);
    }

    @Override
    public INDArray create(List<INDArray> slices, long[] shape) {
        return create(slices, shape, order);
    }

    @Override
    public INDArray create(List<INDArray> slices, int[] shape, char ordering) {
        return create(slices, longs(shape), ordering);
    }

    @Override
    public INDArray create(List<INDArray> slices, long[] shape, char ordering) {
        return new RustArray(slices, shape, Nd4j.getStrides(shape, ordering), ordering);
    }

    @Override
    public INDArray create(Collection<String> strings, long[] shape, char ordering) {
        return dense(RustBuffer.ofStrings(strings), shape, 0, ordering);
    }

    @Override
    public INDArray create(double[][] rows, char ordering) {
        for (int row = 1; row < rows.length; row++) {
            checkRowLength(row, rows[row].length, rows[0].length);
        }
        double[] data = ordering == 'f' ? ArrayUtil.flattenF(rows) : ArrayUtil.flatten(rows);
        return create(data, new long[] {rows.length, rows[0].length}, ordering);
    }

    @Override
    public INDArray create(float[][] rows, char ordering) {
        for (int row = 1; row < rows.length; row++) {
            checkRowLength(row, rows[row].length, rows[0].length);
        }
        float[] data = ordering == 'f' ? ArrayUtil.flattenF(rows) : ArrayUtil.flatten(rows);
        return create(data, new long[] {rows.length, rows[0].length}, ordering);
    }

    private static void checkRowLength(int row, int length, int expected) {
        if (length != expected) {
            throw new IllegalStateException(
                    "Row " + row + " has " + length + " elements, but the first row has " + expected);
        }
    }

    private static DataBuffer buffer(double[] data) {
        return Nd4j.createTypedBuffer(data, DataType.DOUBLE);
    }

    private static DataBuffer buffer(float[] data) {
        return Nd4j.createTypedBuffer(data, DataType.FLOAT);
    }
}
