package rs.nd4j.exec;

import java.util.Collections;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.array.ChannelsLast;
import rs.nd4j.call.Call;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.mend.Kernels;

/** Plans and runs the ops that ND4J calls by name. */
final class NamedOps {
    private static final INDArray[] NO_ARRAYS = {};

    private NamedOps() {}

    /** No shapes at all is how nd4j-api learns that an op's inputs are still to come. */
    static List<LongShapeDescriptor> plan(CustomOp op, OpContext context) {
        NativeOp kernel = Kernels.named(op);
        if (kernel.inputs() > 0 && inputs(op, context).isEmpty()) {
            return Collections.emptyList();
        }
        return call(kernel, op, context).plan();
    }

    /** Allocates the outputs if there are none, and hands them to the context or the op. */
    static INDArray[] run(CustomOp op, OpContext context) {
        NativeOp kernel = Kernels.named(op);
        List<INDArray> given = context == null ? op.outputArguments() : context.getOutputArrays();
        if (!given.isEmpty()) {
            ChannelsLast.follow(kernel.name(), inputs(op, context), given.get(0));
            runInto(given, kernel, op, context);
            return given.toArray(NO_ARRAYS);
        }
        if (context == null ? op.isInplaceCall() : RustOpContext.of(context).isInPlace()) {
            runInto(overwrittenInputs(kernel, op, context), kernel, op, context);
            return NO_ARRAYS;
        }
        INDArray[] outputs = call(kernel, op, context).allocateAndRun();
        if (context == null) {
            op.addOutputArgument(outputs);
        } else {
            context.setOutputArrays(outputs);
        }
        return outputs;
    }

    private static void runInto(List<INDArray> outputs, NativeOp kernel, CustomOp op, OpContext context) {
        Call call = call(kernel, op, context);
        for (int i = 0; i < outputs.size(); i++) {
            call.output(outputs.get(i));
        }
        call.run();
    }

    /** A call in place stores each result in the input at the same position. */
    private static List<INDArray> overwrittenInputs(NativeOp kernel, CustomOp op, OpContext context) {
        List<INDArray> inputs = inputs(op, context);
        int results = call(kernel, op, context).plan().size();
        if (results > inputs.size()) {
            throw new ND4JIllegalStateException("Op [" + op.opName() + "] cannot run in place: it has " + results
                    + " outputs and only " + inputs.size() + " inputs");
        }
        return inputs.subList(0, results);
    }

    private static List<INDArray> inputs(CustomOp op, OpContext context) {
        return context == null || context.numInputArguments() == 0 ? op.inputArguments() : context.getInputArrays();
    }

    private static Call call(NativeOp kernel, CustomOp op, OpContext context) {
        Call call = context == null
                ? withArguments(kernel, op)
                : RustOpContext.of(context).withArguments(kernel);
        int strings = ApiVersion.HAS_STRING_ARGUMENTS ? op.numSArguments() : 0;
        for (int i = 0; i < strings; i++) {
            call.stringArg(op.getSArgument(i));
        }
        List<INDArray> inputs = inputs(op, context);
        for (int i = 0; i < inputs.size(); i++) {
            call.input(inputs.get(i));
        }
        return call;
    }

    private static Call withArguments(NativeOp kernel, CustomOp op) {
        // Some ops work out their arguments on first request, so ask before the thread's frame is in use.
        long[] integers = op.iArgs();
        double[] floats = op.tArgs();
        boolean[] booleans = op.bArgs();
        DataType[] types = op.dArgs();
        Call call = Call.to(kernel).intArgs(integers).random(Draws.stateOf(Nd4j.getRandom()));
        for (double value : floats) {
            call.floatArg(value);
        }
        for (boolean value : booleans) {
            call.boolArg(value);
        }
        for (DataType type : types) {
            call.typeArg(type);
        }
        return call;
    }
}
