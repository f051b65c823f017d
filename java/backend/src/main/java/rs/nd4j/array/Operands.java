package rs.nd4j.array;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.memory.Region;
import rs.nd4j.memory.RustBuffer;
import rs.nd4j.memory.RustWorkspace;

/** Checks an op's operands and writes them to the frame. */
final class Operands {
    private static final int INT64 = DataType.INT64.toInt();
    private static final int DOUBLE = DataType.DOUBLE.toInt();

    private Operands() {}

    /** Returns the array's memory, which the caller keeps reachable until the op has returned. */
    static Region add(Frame frame, int tag, NativeOp op, INDArray array) {
        check(op, tag, array);
        DataBuffer data = array.data();
        Region memory = data == null ? Region.NONE : RustBuffer.cast(data).region();
        long[] shapeInfo = array instanceof RustArray
                ? ((RustArray) array).info().getJavaShapeInformation()
                : array.shapeInfoJava();
        int rank = shapeInfo[0] == 0 && array.isEmpty() ? -1 : (int) shapeInfo[0];
        long offset = data == null || array.isEmpty() ? 0 : data.offset();
        int type = array.dataType().toInt();
        frame.addArray(tag, memory.address(), memory.bytes(), memory.strings(), offset, type, rank, shapeInfo);
        return memory;
    }

    static void addScalar(Frame frame, Number value) {
        if (isIntegral(value)) {
            frame.addScalar(INT64, value.longValue());
        } else {
            frame.addScalar(DOUBLE, Double.doubleToRawLongBits(value.doubleValue()));
        }
    }

    static boolean isIntegral(Number value) {
        return value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
    }

    /** Refuses an array that is closed or out of its workspace's scope, with nd4j-api's exception types. */
    static void check(NativeOp op, int tag, INDArray array) {
        if (array.wasClosed()) {
            throw new IllegalStateException(subject(op, tag) + " was closed before the call");
        }
        if (!isInScope(array.data())) {
            MemoryWorkspace workspace = array.data().getParentWorkspace();
            boolean open = workspace.isScopeActive();
            throw new ND4JIllegalStateException(subject(op, tag) + " uses " + (open ? "outdated" : "leaked")
                    + " workspace pointer from workspace [" + workspace.getId() + "], which "
                    + (open ? "was closed and reopened after the array was made" : "is no longer open")
                    + ". Call detach() or leverage() inside the scope.");
        }
    }

    /** Whether {@link #check} accepts the array. */
    static boolean isUsable(INDArray array) {
        return !array.wasClosed() && isInScope(array.data());
    }

    /** What a run that returned this status throws. */
    static RuntimeException runFailure(NativeOp op, int status, String message) {
        String text = "Op [" + op.name() + "] execution failed: " + message;
        if (status == Frame.OUT_OF_MEMORY) {
            throw new OutOfMemoryError(text);
        }
        return new RuntimeException(text);
    }

    private static boolean isInScope(DataBuffer data) {
        if (data == null || !data.isAttached()) {
            return true;
        }
        MemoryWorkspace workspace = data.getParentWorkspace();
        return workspace.isScopeActive() && workspace.getGenerationId() == data.getGenerationId()
                || workspace.getWorkspaceType() == MemoryWorkspace.Type.CIRCULAR
                || !RustWorkspace.areScopesChecked();
    }

    private static String subject(NativeOp op, int tag) {
        return "Op [" + op.name() + "]: an " + (tag == Frame.INPUT ? "input" : "output");
    }
}
