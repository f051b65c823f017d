package rs.nd4j.call;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.memory.RustWorkspace;

/** Refuses an operand that is closed or out of its workspace's scope, with nd4j-api's exception types. */
public final class Scopes {
    private Scopes() {}

    public static void checkInput(NativeOp op, INDArray array) {
        if (!isUsable(array)) {
            throw refusal(op, "input", array);
        }
    }

    public static void checkOutput(NativeOp op, INDArray array) {
        if (!isUsable(array)) {
            throw refusal(op, "output", array);
        }
    }

    /** Whether the checks accept the array. */
    public static boolean isUsable(INDArray array) {
        return !array.wasClosed() && isInScope(array.data());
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

    private static RuntimeException refusal(NativeOp op, String role, INDArray array) {
        String subject = "Op [" + op.name() + "]: an " + role;
        if (array.wasClosed()) {
            return new IllegalStateException(subject + " was closed before the call");
        }
        MemoryWorkspace workspace = array.data().getParentWorkspace();
        boolean open = workspace.isScopeActive();
        return new ND4JIllegalStateException(subject + " uses " + (open ? "outdated" : "leaked")
                + " workspace pointer from workspace [" + workspace.getId() + "], which "
                + (open ? "was closed and reopened after the array was made" : "is no longer open")
                + ". Call detach() or leverage() inside the scope.");
    }
}
