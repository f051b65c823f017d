package rs.nd4j.call;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Natives;
import rs.nd4j.memory.NativeMemory;
import rs.nd4j.memory.Region;
import rs.nd4j.memory.RustBuffer;

/**
 * One call of an op on arrays. Start with {@link #to}, add operands and arguments, and end with one of {@link #run},
 * {@link #plan}, {@link #allocateAndRun} and {@link #result}, after which the object must not be used again.
 */
public final class Call {
    /**
     * Holds the thread's builder while it is idle. A call that starts inside another, or after one was abandoned, finds
     * nothing here and makes a new builder.
     */
    private static final ThreadLocal<Call[]> IDLE = ThreadLocal.withInitial(() -> new Call[1]);

    private final Call[] home;

    /** A null stands for the scalar. */
    private final List<INDArray> inputs = new ArrayList<>();

    private final List<INDArray> outputs = new ArrayList<>();

    /** Keeps the inputs' memory valid, even if another thread closes them. */
    private final List<Region> inUse = new ArrayList<>();

    private long[] arguments = new long[64];
    private int argumentWords;
    private NativeOp op;
    private Number scalar;
    private RandomState random;

    private Call(Call[] home) {
        this.home = home;
    }

    public static Call to(NativeOp op) {
        Call[] home = IDLE.get();
        Call call = home[0] != null ? home[0] : new Call(home);
        home[0] = null;
        call.op = op;
        return call;
    }

    public Call input(INDArray array) {
        inputs.add(prepared(array, "input", inputs.size()));
        return this;
    }

    public Call inputs(INDArray... arrays) {
        for (INDArray array : arrays) {
            input(array);
        }
        return this;
    }

    /** Adds a rank-0 input: INT64 for an integral class, and DOUBLE for any other. */
    public Call scalar(Number value) {
        if (scalar != null) {
            return input(Nd4j.scalar(Encoder.isIntegral(value) ? DataType.INT64 : DataType.DOUBLE, value));
        }
        if (value == null) {
            throw nullOperand("input", inputs.size());
        }
        scalar = value;
        inputs.add(null);
        return this;
    }

    public Call output(INDArray array) {
        outputs.add(prepared(array, "output", outputs.size()));
        return this;
    }

    public Call intArg(long value) {
        return word(Frame.INTEGER).word(value);
    }

    public Call intArgs(long... values) {
        for (long value : values) {
            intArg(value);
        }
        return this;
    }

    public Call intArgs(int... values) {
        for (int value : values) {
            intArg(value);
        }
        return this;
    }

    public Call floatArg(double value) {
        return word(Frame.FLOAT).word(Double.doubleToRawLongBits(value));
    }

    public Call boolArg(boolean value) {
        return word(Frame.BOOLEAN).word(value ? 1 : 0);
    }

    public Call typeArg(DataType type) {
        return word(Frame.DATA_TYPE).word(type.toInt());
    }

    public Call stringArg(String value) {
        byte[] text = value.getBytes(StandardCharsets.UTF_8);
        word(Frame.STRING).word(text.length);
        ByteBuffer words = inNativeOrder(Arrays.copyOf(text, padded(text.length)));
        while (words.hasRemaining()) {
            word(words.getLong());
        }
        return this;
    }

    /** Gives the op a generator, which a successful run advances. */
    public Call random(RandomState state) {
        random = state;
        return this;
    }

    /** Runs the op into the outputs that were added. */
    public void run() {
        try {
            execute(false);
        } finally {
            recycle();
        }
    }

    /** The types and shapes that the op's outputs would have. */
    public List<LongShapeDescriptor> plan() {
        try {
            return Plan.descriptors(askForPlan());
        } finally {
            recycle();
        }
    }

    /** Runs the op into new outputs, in the current workspace. */
    public INDArray[] allocateAndRun() {
        try {
            INDArray[] results = Plan.allocate(askForPlan());
            outputs.clear();
            for (INDArray result : results) {
                outputs.add(result);
            }
            execute(true);
            return results;
        } finally {
            recycle();
        }
    }

    /** As {@link #allocateAndRun}, for the first output. */
    public INDArray result() {
        return allocateAndRun()[0];
    }

    private ByteBuffer askForPlan() {
        Frame frame = encode(true);
        int status = frame.plan(op);
        if (status == Frame.OUT_OF_MEMORY) {
            NativeMemory.reclaim();
            status = frame.plan(op);
        }
        if (status != Frame.OK) {
            throw Failures.ofPlan(op, status, frame.message());
        }
        return inNativeOrder(frame.reply());
    }

    /** Only a run into new outputs can be repeated: an output that the caller supplied may be an input too. */
    private void execute(boolean fresh) {
        Frame frame = encode(false);
        int status = fresh ? Outputs.runIntoNew(outputs, op, frame) : Outputs.runInto(outputs, op, frame);
        if (status == Frame.OUT_OF_MEMORY && fresh) {
            NativeMemory.reclaim();
            status = Outputs.runIntoNew(outputs, op, encode(false));
        }
        if (status != Frame.OK) {
            throw Failures.ofRun(op, status, frame.message());
        }
        if (random != null) {
            random.setRoot(frame.randomRoot());
            random.setNode(frame.randomNode());
        }
        long list = frame.list();
        storeStrings(frame);
        if (list != 0) {
            adoptList(list);
        }
    }

    /** All but the outputs. */
    private Frame encode(boolean toPlan) {
        Frame frame = Frame.begin();
        for (int i = 0; i < inputs.size(); i++) {
            INDArray input = inputs.get(i);
            if (input == null) {
                Encoder.addScalar(frame, scalar);
            } else {
                inUse.add(toPlan ? Encoder.addInputToPlan(frame, op, input) : Encoder.addInput(frame, op, input));
            }
        }
        frame.addWords(arguments, argumentWords);
        if (random != null) {
            frame.setRandom(random.root(), random.node());
        }
        return frame;
    }

    private void storeStrings(Frame frame) {
        ByteBuffer reply = null;
        for (int i = 0; i < outputs.size(); i++) {
            INDArray output = outputs.get(i);
            if (output.dataType() == DataType.UTF8) {
                reply = reply != null ? reply : inNativeOrder(frame.reply());
                int bytes = reply.hasRemaining() ? Math.toIntExact(reply.getLong()) : 0;
                if (!output.isEmpty()) {
                    RustBuffer.cast(output.data()).replaceStrings(reply.slice().limit(bytes));
                }
                reply.position(reply.position() + padded(bytes));
            }
        }
    }

    private void adoptList(long list) {
        if (outputs.isEmpty() || outputs.get(0).data() == null) {
            Natives.releaseList(list);
        } else {
            RustBuffer.cast(outputs.get(0).data()).adoptList(list);
        }
    }

    private INDArray prepared(INDArray array, String role, int index) {
        if (array == null) {
            throw nullOperand(role, index);
        }
        if (array.isCompressed()) {
            Nd4j.getCompressor().decompressi(array);
        }
        return array;
    }

    private ND4JIllegalStateException nullOperand(String role, int index) {
        return new ND4JIllegalStateException("Op [" + op.name() + "]: " + role + " " + index + " is null");
    }

    private Call word(long value) {
        if (argumentWords == arguments.length) {
            arguments = Arrays.copyOf(arguments, 2 * argumentWords);
        }
        arguments[argumentWords++] = value;
        return this;
    }

    private void recycle() {
        inputs.clear();
        outputs.clear();
        for (int i = 0; i < inUse.size(); i++) {
            Encoder.endInput(op, inUse.get(i));
        }
        inUse.clear();
        argumentWords = 0;
        scalar = null;
        random = null;
        home[0] = this;
    }

    private static int padded(int bytes) {
        return (bytes + Long.BYTES - 1) & -Long.BYTES;
    }

    private static ByteBuffer inNativeOrder(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
