package rs.nd4j.array;

import java.lang.ref.Reference;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.memory.PendingZeros;
import rs.nd4j.memory.Region;
import rs.nd4j.memory.RustBuffer;

/**
 * Runs an op into outputs that may be new, and spares those their {@link PendingZeros}. The frame must hold the inputs
 * already: an output that is also an input has then been zeroed.
 */
final class Outputs {
    private Outputs() {}

    /** Adds the output to the frame, runs, and returns the status. */
    static int runInto(INDArray output, NativeOp op, Frame frame) {
        if (awaitsZeros(output)) {
            return runInto(List.of(output), op, frame);
        }
        Region memory = Operands.add(frame, Frame.OUTPUT, op, output);
        int status = frame.run(op);
        Reference.reachabilityFence(memory);
        return status;
    }

    /** The same for any number of outputs. */
    static int runInto(List<INDArray> outputs, NativeOp op, Frame frame) {
        PendingZeros[] claims = claimAll(outputs);
        boolean overwritten = false;
        try {
            Region[] memory = new Region[outputs.size()];
            for (int i = 0; i < memory.length; i++) {
                memory[i] = Operands.add(frame, Frame.OUTPUT, op, outputs.get(i));
            }
            int status = claims == null ? frame.run(op) : frame.runFresh(op);
            overwritten = status == Frame.OK;
            Reference.reachabilityFence(memory);
            return status;
        } finally {
            if (claims != null) {
                end(claims, overwritten);
            }
        }
    }

    /** All or none, as an op that reads its outputs is told for all at once that they hold nothing. */
    private static PendingZeros[] claimAll(List<INDArray> outputs) {
        if (outputs.isEmpty() || !awaitsZeros(outputs.get(0))) {
            return null;
        }
        PendingZeros[] claims = new PendingZeros[outputs.size()];
        for (int i = 0; i < claims.length; i++) {
            claims[i] = awaitsZeros(outputs.get(i)) ? claim((RustArray) outputs.get(i)) : null;
            if (claims[i] == null) {
                end(claims, false);
                return null;
            }
        }
        return claims;
    }

    private static PendingZeros claim(RustArray output) {
        JvmShapeInfo info = output.info();
        RustBuffer buffer = output.buffer();
        boolean dense = Strides.isDense(info, 'c') || Strides.isDense(info, 'f');
        return dense && buffer.dataType() == output.dataType() ? buffer.claim(info.getLength()) : null;
    }

    private static void end(PendingZeros[] claims, boolean overwritten) {
        for (PendingZeros claim : claims) {
            if (claim != null) {
                claim.endClaim(overwritten);
            }
        }
    }

    private static boolean awaitsZeros(INDArray output) {
        return output instanceof RustArray
                && output.data() instanceof RustBuffer
                && ((RustBuffer) output.data()).awaitsZeros();
    }
}
