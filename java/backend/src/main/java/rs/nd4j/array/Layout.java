package rs.nd4j.array;

import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Map;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.guava.collect.MapMaker;
import rs.nd4j.memory.RustBuffer;

/**
 * An array's shape information, in both forms that ND4J wants: rank, shape, strides, flags, element-wise stride and
 * order. Layouts are immutable and shared through two tables of fixed size, in which a newcomer evicts whatever has its
 * slot. Threads race on the tables harmlessly, as the fields are final. An evicted layout's buffer is found again
 * while an array has it, so arrays that are laid out alike always share one.
 */
final class Layout {
    private static final int SLOT_BITS = 12;
    private static final long HASH_MULTIPLIER = 0x9E3779B97F4A7C15L;
    private static final long EMPTY = ArrayOptionsHelper.ATYPE_EMPTY_BIT;

    private static final Layout[] BY_CONTENT = new Layout[1 << SLOT_BITS];
    private static final Layout[] DENSE_BY_SHAPE = new Layout[1 << SLOT_BITS];

    /** Weak, and made on first need, which many programs never reach. Guarded by the class. */
    private static Map<LongBuffer, RustBuffer> evicted;

    final JvmShapeInfo info;
    final RustBuffer buffer;

    private Layout(long[] shape, long[] strides, long elementStride, char order, long flags) {
        int rank = shape.length;
        long[] words = new long[2 * rank + 4];
        words[0] = rank;
        System.arraycopy(shape, 0, words, 1, rank);
        System.arraycopy(strides, 0, words, 1 + rank, rank);
        words[2 * rank + 1] = flags;
        words[2 * rank + 2] = elementStride;
        words[2 * rank + 3] = order;
        info = new JvmShapeInfo(words);
        RustBuffer inUse = evicted == null ? null : evicted.get(LongBuffer.wrap(words));
        buffer = inUse != null ? inUse : RustBuffer.constant(words);
    }

    /** Normalises scalars and empty arrays as nd4j-native does. */
    static Layout of(long[] shape, long[] strides, long elementStride, char order, long flags) {
        Shape.assertValidOrder(order);
        checkStrides(shape, strides);
        boolean empty = lengthOf(shape) == 0 || (flags & EMPTY) != 0;
        if (shape.length == 0) {
            return intern(shape, shape, empty ? 1 : elementStride, 'c', flags);
        }
        return empty
                ? intern(shape, new long[shape.length], elementStride, order, flags | EMPTY)
                : intern(shape, strides, elementStride, order, flags);
    }

    static Layout strided(DataType type, long[] shape, long[] strides, char order) {
        checkStrides(shape, strides);
        return of(shape, strides, Strides.elementStride(shape, strides, order), order, flagsOf(type));
    }

    /** The layout of a new array. */
    static Layout dense(DataType type, long[] shape, char order) {
        long flags = flagsOf(type);
        int slot = slotOf(hash(flags + order, shape, shape.length));
        Layout layout = DENSE_BY_SHAPE[slot];
        if (layout == null || !layout.has(shape, shape.length == 0 ? 'c' : order, flags)) {
            long elementStride = lengthOf(shape) == 0 ? 0 : 1;
            layout = of(shape, Nd4j.getStrides(shape, order), elementStride, order, flags);
            DENSE_BY_SHAPE[slot] = layout;
        }
        return layout;
    }

    static long flagsOf(DataType type) {
        return ArrayOptionsHelper.setOptionBit(0, type);
    }

    static long cachedBytes() {
        long words = 0;
        for (Layout layout : BY_CONTENT) {
            words += layout == null ? 0 : layout.buffer.length();
        }
        return words * Long.BYTES;
    }

    static synchronized void purge() {
        evicted = null;
        Arrays.fill(BY_CONTENT, null);
        Arrays.fill(DENSE_BY_SHAPE, null);
    }

    private static Layout intern(long[] shape, long[] strides, long elementStride, char order, long flags) {
        int rank = shape.length;
        int slot = slotOf(hash(hash(flags + order + (elementStride << Integer.SIZE), shape, rank), strides, rank));
        Layout layout = BY_CONTENT[slot];
        return layout != null && layout.has(shape, strides, elementStride, order, flags)
                ? layout
                : admit(slot, shape, strides, elementStride, order, flags);
    }

    private static synchronized Layout admit(
            int slot, long[] shape, long[] strides, long elementStride, char order, long flags) {
        Layout tenant = BY_CONTENT[slot];
        if (tenant != null) {
            if (tenant.has(shape, strides, elementStride, order, flags)) {
                return tenant;
            }
            if (evicted == null) {
                evicted = new MapMaker().concurrencyLevel(1).weakValues().makeMap();
            }
            evicted.putIfAbsent(LongBuffer.wrap(tenant.info.getJavaShapeInformation()), tenant.buffer);
        }
        BY_CONTENT[slot] = new Layout(shape, strides, elementStride, order, flags);
        return BY_CONTENT[slot];
    }

    private boolean has(long[] shape, long[] strides, long elementStride, char order, long flags) {
        return has(shape, order, flags)
                && info.getEws() == elementStride
                && Strides.startsWith(strides, info.getStride());
    }

    private boolean has(long[] shape, char order, long flags) {
        return info.getExtras() == flags && info.getOrder() == order && Strides.same(info.getShape(), shape);
    }

    private static void checkStrides(long[] shape, long[] strides) {
        if (strides.length < shape.length) {
            throw new IllegalArgumentException(
                    "Shape " + Arrays.toString(shape) + " needs more strides than " + Arrays.toString(strides));
        }
    }

    /** Refuses negative sizes, and sizes whose product overflows even if another size is 0. */
    private static long lengthOf(long[] shape) {
        long product = 1;
        boolean empty = false;
        for (long size : shape) {
            if (size < 0) {
                throw new ND4JIllegalStateException("Invalid shape " + Arrays.toString(shape) + ": a size is negative");
            }
            long factor = Math.max(size, 1);
            if (Math.multiplyHigh(product, factor) != 0 || product * factor < 0) {
                throw new ND4JIllegalStateException(
                        "Invalid shape " + Arrays.toString(shape) + ": the number of elements overflows 63 bits");
            }
            product *= factor;
            empty |= size == 0;
        }
        return empty ? 0 : product;
    }

    private static long hash(long seed, long[] values, int count) {
        long hash = seed * HASH_MULTIPLIER;
        for (int i = 0; i < count; i++) {
            hash = (hash + values[i]) * HASH_MULTIPLIER;
        }
        return hash;
    }

    private static int slotOf(long hash) {
        return (int) (hash >>> (Long.SIZE - SLOT_BITS));
    }
}
