package rs.nd4j.call;

import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.memory.Region;

/**
 * The commonest forms of call, on uncompressed numeric arrays with the output {@code z}. Their operands stay in local
 * variables, whereas a {@link Call} pays a write barrier to store each.
 */
public final class SmallCalls {
    private SmallCalls() {}

    public static void unary(NativeOp op, INDArray x, INDArray z) {
        run(op, Frame.begin(), x, null, z);
    }

    public static void binary(NativeOp op, INDArray x, INDArray y, INDArray z) {
        run(op, Frame.begin(), x, y, z);
    }

    /** A broadcast op, whose vector spans this axis of {@code x}. */
    public static void along(NativeOp op, int axis, INDArray x, INDArray vector, INDArray z) {
        Frame frame = Frame.begin();
        frame.add(Frame.INTEGER, axis);
        run(op, frame, x, vector, z);
    }

    /** A numbered reduction, with a bit for each axis to reduce. */
    public static void reduce(NativeOp op, long axisBits, boolean keepAxes, INDArray x, INDArray z) {
        Frame frame = Frame.begin();
        for (long rest = axisBits; rest != 0; rest &= rest - 1) {
            frame.add(Frame.INTEGER, Long.numberOfTrailingZeros(rest));
        }
        frame.add(Frame.BOOLEAN, keepAxes ? 1 : 0);
        run(op, frame, x, null, z);
    }

    /** The inputs are {@code x}, unless it is null, and the scalar, which a FLOAT output first rounds to its type. */
    public static void withScalar(NativeOp op, INDArray x, Number scalar, INDArray z) {
        Frame frame = Frame.begin();
        Region input = x == null ? null : Encoder.addInput(frame, op, x);
        Encoder.addScalarFor(frame, scalar, z.dataType());
        finish(op, frame, input, null, z);
    }

    private static void run(NativeOp op, Frame frame, INDArray x, INDArray y, INDArray z) {
        Region first = Encoder.addInput(frame, op, x);
        Region second = y == null ? null : Encoder.addInput(frame, op, y);
        finish(op, frame, first, second, z);
    }

    private static void finish(NativeOp op, Frame frame, Region first, Region second, INDArray z) {
        int status;
        try {
            status = Outputs.runInto(z, op, frame);
        } finally {
            Encoder.endInput(op, first);
            Encoder.endInput(op, second);
        }
        if (status != Frame.OK) {
            throw Failures.ofRun(op, status, frame.message());
        }
    }
}
