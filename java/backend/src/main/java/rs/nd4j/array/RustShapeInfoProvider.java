package rs.nd4j.array;

import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.BaseShapeInfoProvider;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;

/** Gives ND4J the shared shape information of a {@link Layout}. */
public final class RustShapeInfoProvider extends BaseShapeInfoProvider {
    @Override
    public Pair<DataBuffer, long[]> createShapeInformation(
            long[] shape, long[] strides, long elementWiseStride, char order, DataType type, boolean empty) {
        long flags = Layout.flagsOf(type) | (empty ? ArrayOptionsHelper.ATYPE_EMPTY_BIT : 0);
        return createShapeInformation(shape, strides, elementWiseStride, order, flags);
    }

    @Override
    public Pair<DataBuffer, long[]> createShapeInformation(
            long[] shape, long[] strides, long elementWiseStride, char order, long flags) {
        Layout layout = Layout.of(shape, strides, elementWiseStride, order, flags);
        return Pair.create(layout.buffer, layout.info.getJavaShapeInformation().clone());
    }

    @Override
    public long getCachedBytes() {
        return Layout.cachedBytes();
    }

    @Override
    public void purgeCache() {
        Layout.purge();
    }
}
