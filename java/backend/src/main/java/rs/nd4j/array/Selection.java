package rs.nd4j.array;

import java.util.Arrays;
import java.util.function.Consumer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.IntervalIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.indexing.NewAxis;
import org.nd4j.linalg.indexing.PointIndex;
import org.nd4j.linalg.indexing.SpecifiedIndex;

/** The arguments of a {@code get} or {@code put} that is no plain view, with negative bounds counted from the end. */
final class Selection {
    private final RustArray x;
    private final INDArrayIndex[] indexes;

    /** The axis that each index applies to. It is -1 for a new axis, and throughout if there are too many indexes. */
    private final int[] axes;

    Selection(RustArray x, INDArrayIndex[] requested) {
        Nd4j.getCompressor().autoDecompress(x);
        this.x = x;
        indexes = requested.clone();
        axes = new int[indexes.length];
        int rank = 0;
        for (int i = 0; i < indexes.length; i++) {
            axes[i] = indexes[i] instanceof NewAxis ? -1 : rank++;
        }
        if (rank > x.rank() || !x.isPlain()) {
            Arrays.fill(axes, -1);
        }
        for (int i = 0; i < indexes.length; i++) {
            if (axes[i] >= 0 && indexes[i] instanceof IntervalIndex) {
                indexes[i] = forward((IntervalIndex) indexes[i], axes[i]);
            }
        }
    }

    INDArrayIndex[] indexes() {
        return indexes;
    }

    /** Whether some index is a list of positions, so that the selection can only be copied. */
    boolean hasLists() {
        for (int i = 0; i < indexes.length; i++) {
            if (isList(i)) {
                return true;
            }
        }
        return false;
    }

    /** A copy of a selection that has lists. */
    INDArray gather() {
        checkPoints();
        INDArrayIndex[] whole = indexes.clone();
        Arrays.setAll(whole, i -> isList(i) ? NDArrayIndex.all() : indexes[i]);
        INDArray result = x.get(whole);
        for (int i = 0, axis = 0; i < indexes.length; i++) {
            if (isList(i)) {
                long[] positions = positions(i);
                long[] shape = result.shape();
                shape[axis] = positions.length;
                INDArray source = result;
                result = RustArray.uninitialized(x.dataType(), shape, Nd4j.order());
                if (!result.isEmpty()) {
                    Rearranging.gather(source, Nd4j.createFromArray(positions), axis, result);
                }
            }
            axis += indexes[i] instanceof PointIndex ? 0 : 1;
        }
        return result;
    }

    /** Visits the views that hold the selected elements: one for each combination of the lists' positions. */
    void forEachView(Consumer<INDArray> action) {
        for (int i = 0; i < indexes.length; i++) {
            if (isList(i)) {
                INDArrayIndex[] part = indexes.clone();
                for (long position : positions(i)) {
                    part[i] = NDArrayIndex.point(position);
                    new Selection(x, part).forEachView(action);
                }
                return;
            }
        }
        INDArray view = x.get(indexes);
        if (!view.isEmpty()) {
            action.accept(view);
        }
    }

    /** Refuses a point outside its axis. */
    void checkPoints() {
        for (int i = 0; i < indexes.length; i++) {
            if (axes[i] >= 0 && indexes[i] instanceof PointIndex) {
                Positions.along(x, axes[i], indexes[i].offset());
            }
        }
    }

    private boolean isList(int i) {
        return axes[i] >= 0 && indexes[i] instanceof SpecifiedIndex;
    }

    private long[] positions(int list) {
        long[] positions = ((SpecifiedIndex) indexes[list]).getIndexes().clone();
        Arrays.setAll(positions, i -> Positions.along(x, axes[list], positions[i]));
        return positions;
    }

    /** nd4j-api adds the rank to a negative start, and ignores the end if either is negative. */
    private INDArrayIndex forward(IntervalIndex interval, int axis) {
        if (interval.offset() >= 0 && interval.end() >= 0) {
            return interval;
        }
        long size = x.size(axis);
        long start = Positions.forward(interval.offset(), size);
        // On nd4j-native, interval(start, -1) is a way to say "to the end".
        boolean open = interval.offset() >= 0 && interval.end() == -1;
        long end = open ? size : Positions.forward(interval.end(), size) + (interval.isInclusive() ? 1 : 0);
        if (start < 0 || end < 0) {
            throw Positions.offAxis(x, axis, interval);
        }
        return NDArrayIndex.interval(start, end > start ? interval.stride() : 1, Math.max(start, end), false);
    }
}
