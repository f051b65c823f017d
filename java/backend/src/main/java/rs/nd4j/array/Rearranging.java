package rs.nd4j.array;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/** The factory's ways to pick and reorder the parts of one array. */
final class Rearranging {
    private Rearranging() {}

    /** A copy of each sub-array that spans the given axes. */
    static INDArray[] tear(INDArray array, int[] dimensions) {
        int[] axes = Shape.normalizeAxis(array.rank(), dimensions);
        long[] shape = Arrays.stream(axes).mapToLong(array::size).toArray();
        INDArray[] parts = new INDArray[Math.toIntExact(array.tensorsAlongDimension(axes))];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = array.tensorAlongDimension(i, axes).dup('c').reshape(shape);
        }
        return parts;
    }

    /** Picks rows if {@code along} is 1 and columns if it is 0. A null destination is allocated in the given order. */
    static INDArray pullRows(INDArray source, INDArray destination, int along, long[] indexes, char order) {
        if (indexes == null || indexes.length == 0) {
            throw new IllegalStateException("pullRows needs at least one index");
        }
        if (source.rank() != 2 || (along != 0 && along != 1)) {
            throw new UnsupportedOperationException("pullRows needs a matrix and dimension 0 or 1, but got shape "
                    + Arrays.toString(source.shape()) + " and dimension " + along);
        }
        int axis = 1 - along;
        long[] shape = source.shape().clone();
        shape[axis] = indexes.length;
        if (destination != null && !Arrays.equals(shape, destination.shape())) {
            throw new IllegalStateException("pullRows needs a destination of shape " + Arrays.toString(shape)
                    + ", but got " + Arrays.toString(destination.shape()));
        }
        INDArray rows = destination == null ? RustArray.uninitialized(source.dataType(), shape, order) : destination;
        gather(source, Nd4j.createFromArray(indexes), axis, rows);
        return rows;
    }

    static void gather(INDArray source, INDArray indices, int axis, INDArray destination) {
        Call.to(Registry.named("gather"))
                .input(source)
                .input(indices)
                .intArg(axis)
                .output(destination)
                .run();
    }

    /** As on nd4j-native, a dense 'f' array ends up sorted column by column. */
    static INDArray sortAll(INDArray array, boolean descending) {
        boolean byColumns = array.rank() > 1 && array.ordering() == 'f' && array.elementWiseStride() > 0;
        sort(byColumns ? array.transpose() : array, descending, new int[0]);
        return array;
    }

    /** Sorts each sub-array that spans the given axes, in place. */
    static INDArray sort(INDArray array, boolean descending, int[] axes) {
        if (array.length() > 1) {
            Call.to(Registry.internal("sort"))
                    .input(array)
                    .output(array)
                    .intArgs(Shape.wholeArrayDimension(axes) ? new int[0] : axes)
                    .boolArg(descending)
                    .run();
        }
        return array;
    }
}
