package rs.nd4j.call;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/** One output in the reply to a plan. */
final class Plan {
    private static final int UTF8 = DataType.UTF8.toInt();

    private final DataType type;
    private final char order;

    /** Null for an output like {@code Nd4j.empty}. */
    private final long[] shape;

    private Plan(ByteBuffer reply) {
        int code = (int) reply.getLong();
        type = code == UTF8 ? DataType.UTF8 : DataType.fromInt(code);
        order = (char) reply.getLong();
        int rank = (int) reply.getLong();
        shape = rank < 0 ? null : new long[rank];
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = reply.getLong();
        }
    }

    static List<LongShapeDescriptor> descriptors(ByteBuffer reply) {
        int count = (int) reply.getLong();
        List<LongShapeDescriptor> descriptors = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            descriptors.add(new Plan(reply).descriptor());
        }
        return descriptors;
    }

    static INDArray[] allocate(ByteBuffer reply) {
        INDArray[] arrays = new INDArray[(int) reply.getLong()];
        for (int i = 0; i < arrays.length; i++) {
            Plan output = new Plan(reply);
            arrays[i] = output.shape == null
                    ? Nd4j.empty(output.type)
                    : ((OutputFactory) Nd4j.factory()).createOutput(output.type, output.shape, output.order);
        }
        return arrays;
    }

    private LongShapeDescriptor descriptor() {
        if (shape == null) {
            return LongShapeDescriptor.empty(type);
        }
        boolean empty = false;
        for (long size : shape) {
            empty |= size == 0;
        }
        return LongShapeDescriptor.fromShape(shape, Nd4j.getStrides(shape, order), 1, order, type, empty);
    }
}
