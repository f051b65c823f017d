package rs.nd4j.exec;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.cache.TADManager;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Describes the sub-arrays along given axes, which ND4J calls TADs: the layout that they share, and each one's offset.
 * nd4j-api asks for all the offsets whenever it wants one, so without a cache a loop over rows would be quadratic.
 */
final class TadCache implements TADManager {
    private static final int MAX_ENTRIES = 4096;
    private static final long MAX_BYTES = 64L << 20;

    private final Map<Key, Pair<DataBuffer, DataBuffer>> cache = new ConcurrentHashMap<>();
    private long bytes;

    @Override
    public Pair<DataBuffer, DataBuffer> getTADOnlyShapeInfo(INDArray array, int... dimension) {
        Axes axes = Axes.of(array.rank(), dimension);
        Key key = new Key(array.shapeInfoJava(), axes);
        Pair<DataBuffer, DataBuffer> tads = cache.get(key);
        if (tads == null) {
            tads = Pair.makePair(layout(array, axes), offsets(array, axes.complement()));
            remember(key, tads);
        }
        return tads;
    }

    /** The newest entry stays even if it alone is over the limit, since that is the one in use. */
    private synchronized void remember(Key key, Pair<DataBuffer, DataBuffer> tads) {
        long added = tads.getSecond().length() * Long.BYTES;
        if (cache.size() >= MAX_ENTRIES || bytes + added > MAX_BYTES) {
            purgeBuffers();
        }
        if (cache.put(key, tads) == null) {
            bytes += added;
        }
    }

    @Override
    public synchronized void purgeBuffers() {
        cache.clear();
        bytes = 0;
    }

    @Override
    public synchronized long getCachedBytes() {
        return bytes;
    }

    private static DataBuffer layout(INDArray array, Axes axes) {
        if (axes.isAll()) {
            return array.shapeInfoDataBuffer();
        }
        long[] shape = axes.select(array.shape());
        long[] strides = axes.select(array.stride());
        char order = array.ordering();
        long step = evenStep(shape, strides, order);
        char otherOrder = order == 'c' ? 'f' : 'c';
        if (step == 0 && evenStep(shape, strides, otherOrder) != 0) {
            order = otherOrder;
            step = evenStep(shape, strides, order);
        }
        return Nd4j.getShapeInfoProvider()
                .createShapeInformation(shape, strides, step, order, array.dataType(), false)
                .getFirst();
    }

    /** The distance between consecutive elements in the given order, or 0 if it varies or runs backwards. */
    private static long evenStep(long[] shape, long[] strides, char order) {
        long step = 1;
        long covered = 1;
        for (int i = 0; i < shape.length; i++) {
            int axis = order == 'f' ? i : shape.length - 1 - i;
            if (shape[axis] == 1) {
                continue;
            }
            if (covered == 1) {
                step = strides[axis];
            } else if (strides[axis] != step * covered) {
                return 0;
            }
            covered *= shape[axis];
        }
        return Math.max(step, 0);
    }

    /** The offsets in row-major order of the outer axes. Each axis repeats the block of those that follow it. */
    private static DataBuffer offsets(INDArray array, Axes outer) {
        long[] shape = outer.select(array.shape());
        long[] strides = outer.select(array.stride());
        long[] offsets = new long[Math.toIntExact(outer.complement().subArrayCount(array.shape()))];
        int block = 1;
        for (int axis = shape.length - 1; axis >= 0 && offsets.length > 0; axis--) {
            int end = block * (int) shape[axis];
            for (int i = block; i < end; i++) {
                offsets[i] = offsets[i - block] + strides[axis];
            }
            block = end;
        }
        DataBuffer buffer = Nd4j.getDataBufferFactory().createLong(offsets);
        buffer.setConstant(true);
        return buffer;
    }

    private static final class Key {
        private final long[] shapeInfo;
        private final Axes axes;

        Key(long[] shapeInfo, Axes axes) {
            this.shapeInfo = shapeInfo.clone();
            this.axes = axes;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key
                    && Arrays.equals(shapeInfo, ((Key) other).shapeInfo)
                    && axes.equals(((Key) other).axes);
        }

        @Override
        public int hashCode() {
            return 31 * Arrays.hashCode(shapeInfo) + axes.hashCode();
        }
    }
}
