package rs.nd4j.conformance;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.bytedeco.javacpp.BytePointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

/**
 * A tensor put into a backend's array. Numbers are written and read as raw memory, so that no op or accessor under test
 * stands between a case and its result.
 */
final class Placed {
    /** As a float this is huge or NaN, so that reading a gap or leaving an output unwritten shows. */
    private static final long GARBAGE = 0x7F7F7F7F7F7F7F7FL;

    final INDArray array;
    private final INDArray whole;

    Placed(Tensor tensor, Layout layout) {
        DataType type = tensor.type.dataType;
        if (tensor.shape == null) {
            whole = Nd4j.empty(type);
            array = whole;
        } else if (tensor.text != null) {
            whole = tensor.shape.length == 0
                    ? Nd4j.scalar(tensor.text[0])
                    : Nd4j.create(Arrays.asList(tensor.text), tensor.shape, 'c');
            array = whole;
        } else if (layout == Layout.STRIDED && tensor.length() > 0) {
            int rank = tensor.shape.length;
            long[] padded = rank == 0 ? new long[] {3} : new long[rank];
            INDArrayIndex[] indices = rank == 0 ? new INDArrayIndex[] {NDArrayIndex.point(1)} : new INDArrayIndex[rank];
            for (int axis = 0; axis < rank; axis++) {
                long step = axis == rank - 1 ? 2 : 1;
                padded[axis] = step * tensor.shape[axis] + 1;
                indices[axis] = NDArrayIndex.interval(1, step, padded[axis]);
            }
            whole = Nd4j.create(type, padded, 'c');
            write(whole, garbage(tensor.type, padded));
            array = whole.get(indices);
        } else {
            whole = Nd4j.create(type, tensor.shape, layout == Layout.F ? 'f' : 'c');
            array = whole;
        }
        if (tensor.text == null) {
            write(array, tensor);
        }
    }

    static Tensor garbage(Type type, long[] shape) {
        long[] bits = new long[Tensor.count(shape)];
        Arrays.fill(bits, type == Type.BOOL ? 1 : type.wrap(GARBAGE));
        return new Tensor(type, shape, bits);
    }

    /** Whether the memory around a view is as it was. */
    boolean gapsAreIntact() {
        if (whole == array) {
            return true;
        }
        Tensor content = read(array);
        write(array, garbage(content.type, content.shape));
        boolean intact = read(whole).isIdenticalTo(garbage(content.type, whole.shape()));
        write(array, content);
        return intact;
    }

    static Tensor read(INDArray array) {
        Type type = Type.of(array.dataType());
        if (array.isEmpty()) {
            return Tensor.of(type, array.rank() == 0 ? null : array.shape(), new double[0]);
        }
        if (type == Type.STR) {
            return new Tensor(
                    array.shape(),
                    LongStream.range(0, array.length())
                            .mapToObj(array::getString)
                            .toArray(String[]::new));
        }
        int[] offsets = offsets(array);
        ByteBuffer memory = memory(array, offsets);
        long[] bits = new long[offsets.length];
        for (int i = 0; i < bits.length; i++) {
            for (int part = 0; part < type.width(); part++) {
                bits[i] |= (memory.get(offsets[i] + part) & 0xFFL) << (Byte.SIZE * part);
            }
            bits[i] = type == Type.BOOL ? Long.signum(bits[i]) : type.wrap(bits[i]);
        }
        Reference.reachabilityFence(array);
        return new Tensor(type, array.shape(), bits);
    }

    private static void write(INDArray array, Tensor tensor) {
        if (tensor.length() == 0) {
            return;
        }
        int[] offsets = offsets(array);
        ByteBuffer memory = memory(array, offsets);
        for (int i = 0; i < offsets.length; i++) {
            for (int part = 0; part < tensor.type.width(); part++) {
                memory.put(offsets[i] + part, (byte) (tensor.bits[i] >> (Byte.SIZE * part)));
            }
        }
        Reference.reachabilityFence(array);
    }

    /** Each element's distance in bytes from the first, in row-major order. */
    private static int[] offsets(INDArray array) {
        long[] shape = array.shape();
        long[] strides = array.stride();
        int width = array.dataType().width();
        int[] offsets = new int[Tensor.count(shape)];
        for (int i = 0; i < offsets.length; i++) {
            long rest = i;
            for (int axis = shape.length - 1; axis >= 0; axis--) {
                offsets[i] += Math.toIntExact(rest % shape[axis] * strides[axis] * width);
                rest /= shape[axis];
            }
        }
        return offsets;
    }

    private static ByteBuffer memory(INDArray array, int[] offsets) {
        long bytes = offsets[offsets.length - 1] + array.dataType().width();
        return new BytePointer(new PagedPointer(array.data().addressPointer().address()))
                .capacity(bytes)
                .asByteBuffer();
    }
}
