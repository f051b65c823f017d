package rs.nd4j.exec;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.call.Call;

/** A checked set of one array's axes: those that a reduction removes, or that a sub-array spans. */
final class Axes {
    /** ND4J's way to say "every axis". */
    private static final int EVERY_AXIS = Integer.MAX_VALUE;

    private final int rank;
    private final long members;

    private Axes(int rank, long members) {
        this.rank = rank;
        this.members = members;
    }

    /** Axes may be negative, repeated and in any order. Null or none means all, and a scalar accepts axis 0. */
    static Axes of(int rank, int[] axes) {
        long all = (1L << rank) - 1;
        if (axes == null || axes.length == 0) {
            return new Axes(rank, all);
        }
        long members = 0;
        for (int axis : axes) {
            if (axis == EVERY_AXIS || (rank == 0 && axis == 0)) {
                members = all;
            } else if (axis < -rank || axis >= rank) {
                throw new ND4JIllegalStateException(
                        "Axes " + Arrays.toString(axes) + " are out of range for an array of rank " + rank);
            } else {
                members |= 1L << (axis < 0 ? axis + rank : axis);
            }
        }
        return new Axes(rank, members);
    }

    /** The axes that an op keeps in an array, without the copy that {@code toIntVector} makes. */
    static int[] read(INDArray axes) {
        if (axes == null || axes.isEmpty()) {
            return null;
        }
        if (axes.elementWiseStride() != 1) {
            return axes.toIntVector();
        }
        DataBuffer data = axes.data();
        int[] values = new int[(int) axes.length()];
        for (int i = 0; i < values.length; i++) {
            values[i] = data.getInt(i);
        }
        return values;
    }

    boolean contains(int axis) {
        return (members >>> axis & 1) != 0;
    }

    boolean isAll() {
        return Long.bitCount(members) == rank;
    }

    Axes complement() {
        return new Axes(rank, ~members & (1L << rank) - 1);
    }

    /** Picks these axes' entries from a shape or from strides. */
    long[] select(long[] perAxis) {
        long[] selected = new long[Long.bitCount(members)];
        int next = 0;
        for (int axis = 0; axis < rank; axis++) {
            if (contains(axis)) {
                selected[next++] = perAxis[axis];
            }
        }
        return selected;
    }

    long[] reducedShape(long[] shape, boolean keepAxes) {
        if (!keepAxes) {
            return complement().select(shape);
        }
        long[] reduced = new long[rank];
        for (int axis = 0; axis < rank; axis++) {
            reduced[axis] = contains(axis) ? 1 : shape[axis];
        }
        return reduced;
    }

    long subArrayCount(long[] shape) {
        long count = 1;
        for (int axis = 0; axis < rank; axis++) {
            count *= contains(axis) ? 1 : shape[axis];
        }
        return count;
    }

    /** Passes the axes to a kernel for which none means all. */
    Call addTo(Call call) {
        return isAll() ? call : addEachTo(call);
    }

    Call addEachTo(Call call) {
        for (int axis = 0; axis < rank; axis++) {
            if (contains(axis)) {
                call.intArg(axis);
            }
        }
        return call;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Axes && rank == ((Axes) other).rank && members == ((Axes) other).members;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(members);
    }
}
