package rs.nd4j.call;

import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;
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
    private static final Region[] NO_REGIONS = {};

    private Outputs() {}

    /** Adds the output to the frame, runs, and returns the status. */
    static int runInto(INDArray output, NativeOp op, Frame frame) {
        if (awaitsZeros(output)) {
            return runInto(List.of(output), op, frame);
        }
        Region memory = Encoder.addOutput(frame, op, output);
        try {
            return frame.run(op);
        } finally {
            Encoder.endOutput(memory);
        }
    }

    /** The same for any number of outputs. */
    static int runInto(List<INDArray> outputs, NativeOp op, Frame frame) {
        PendingZeros[] claims = claimAll(outputs);
        if (claims == null) {
            return run(outputs, op, frame, false);
        }
        boolean overwritten = false;
        try {
            int status = runIntoNew(outputs, op, frame);
            overwritten = status == Frame.OK;
            return status;
        } finally {
            end(claims, overwritten);
        }
    }

    /** The same for outputs that hold nothing yet. */
    static int runIntoNew(List<INDArray> outputs, NativeOp op, Frame frame) {
        return run(outputs, op, frame, true);
    }

    private static int run(List<INDArray> outputs, NativeOp op, Frame frame, boolean fresh) {
        // Most ops have one output, and then no array is needed.
        Region first = outputs.isEmpty() ? null : Encoder.addOutput(frame, op, outputs.get(0));
        Region[] others = outputs.size() > 1 ? new Region[outputs.size() - 1] : NO_REGIONS;
        try {
            for (int i = 0; i < others.length; i++) {
                others[i] = Encoder.addOutput(frame, op, outputs.get(i + 1));
            }
            return fresh ? frame.runFresh(op) : frame.run(op);
        } finally {
            Encoder.endOutput(first);
            for (Region memory : others) {
                Encoder.endOutput(memory);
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
            claims[i] = awaitsZeros(outputs.get(i)) ? claim((OperandArray) outputs.get(i)) : null;
            if (claims[i] == null) {
                end(claims, false);
                return null;
            }
        }
        return claims;
    }

    private static PendingZeros claim(OperandArray output) {
        RustBuffer buffer = (RustBuffer) output.data();
        return output.isDense() && buffer.dataType() == output.dataType() ? buffer.claim(output.length()) : null;
    }

    private static void end(PendingZeros[] claims, boolean overwritten) {
        for (PendingZeros claim : claims) {
            if (claim != null) {
                claim.endClaim(overwritten);
            }
        }
    }

    private static boolean awaitsZeros(INDArray output) {
        return output instanceof OperandArray
                && output.data() instanceof RustBuffer
                && ((RustBuffer) output.data()).awaitsZeros();
    }
}
