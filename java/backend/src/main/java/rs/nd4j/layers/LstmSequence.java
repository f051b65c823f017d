package rs.nd4j.layers;

import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.array.RustArray;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/**
 * The operands of one run of an LSTM layer, and the calls that take them. DL4J's sequences are {@code [batch, features,
 * time]}, and the kernels are given views of them with time first.
 */
final class LstmSequence {
    /** The candidate and the three gates. */
    static final int BLOCKS = 4;

    private static final NativeOp FORWARD = Registry.internal("lstm_sequence");
    private static final NativeOp BACKWARD = Registry.internal("lstm_sequence_bp");

    /** The numbers of the gates' function and of the layer's. */
    final long[] functions;

    private final INDArray input;
    private final INDArray inputWeights;
    private final INDArray recurrentWeights;
    private final INDArray bias;
    private final INDArray firstHidden;
    private final INDArray firstMemory;

    /** Null if there is none. */
    private final INDArray mask;

    LstmSequence(
            INDArray input,
            INDArray inputWeights,
            INDArray recurrentWeights,
            INDArray bias,
            INDArray firstHidden,
            INDArray firstMemory,
            INDArray mask,
            long[] functions) {
        this.input = input;
        this.inputWeights = inputWeights;
        this.recurrentWeights = recurrentWeights;
        this.bias = bias;
        this.firstHidden = firstHidden;
        this.firstMemory = firstMemory;
        this.mask = mask;
        this.functions = functions;
    }

    static INDArray lastStep(INDArray sequence) {
        return byTime(sequence).tensorAlongDimension(sequence.size(2) - 1, 1, 2);
    }

    /** DL4J has its own answers to other shapes, which a program can give to the mask and the states. */
    boolean isWellFormed() {
        return input.rank() == 3
                && hasShape(firstHidden, batch(), units())
                && hasShape(firstMemory, batch(), units())
                && (mask == null || hasShape(mask, batch(), time()));
    }

    List<INDArray> operands() {
        List<INDArray> all =
                new ArrayList<>(List.of(input, inputWeights, recurrentWeights, bias, firstHidden, firstMemory));
        if (mask != null) {
            all.add(mask);
        }
        return all;
    }

    DataType type() {
        return input.dataType();
    }

    long batch() {
        return input.size(0);
    }

    long time() {
        return input.size(2);
    }

    long units() {
        return recurrentWeights.size(0);
    }

    INDArray newOutput(LayerWorkspaceMgr workspaces) {
        long[] shape = {batch(), units(), time()};
        return workspaces.createUninitialized(ArrayType.ACTIVATIONS, type(), shape, 'f');
    }

    /** Returns the last memory. */
    INDArray forward(INDArray output) {
        INDArray lastMemory = RustArray.uninitialized(type(), firstMemory.shape(), 'c');
        forwardInto(output, lastMemory).run();
        return lastMemory;
    }

    void forward(INDArray output, LstmTape tape) {
        forwardInto(output, tape.lastMemory)
                .output(tape.gates)
                .output(tape.hidden)
                .output(tape.memory)
                .boolArg(true)
                .run();
        tape.lastHidden.assign(lastStep(output));
    }

    /**
     * Goes back over so many of the last steps. With dropout, DL4J may give another input here than it ran on.
     *
     * @param gradients for the input weights, the recurrent weights and the bias
     */
    void backward(LstmTape tape, INDArray x, INDArray epsilon, long steps, INDArray gradInput, INDArray[] gradients) {
        // A single step's gradient may lack the axis of time.
        INDArray gradHidden = epsilon.rank() == 2 ? epsilon.reshape(epsilon.size(0), epsilon.size(1), 1) : epsilon;
        Call call = Call.to(BACKWARD)
                .inputs(lastSteps(x, steps), inputWeights, recurrentWeights)
                .inputs(tape.gates, tape.hidden, tape.memory, lastSteps(gradHidden, steps));
        withMaskAndFunctions(call)
                .output(lastSteps(gradInput, steps))
                .output(gradients[0])
                .output(gradients[1])
                .output(gradients[2].reshape('c', true, gradients[2].length()))
                .run();
    }

    private Call forwardInto(INDArray output, INDArray lastMemory) {
        Call call =
                Call.to(FORWARD).inputs(byTime(input), inputWeights, recurrentWeights, bias, firstHidden, firstMemory);
        return withMaskAndFunctions(call).output(byTime(output)).output(lastMemory);
    }

    private Call withMaskAndFunctions(Call call) {
        return (mask == null ? call : call.input(mask.permute(1, 0))).intArgs(functions);
    }

    private INDArray lastSteps(INDArray sequence, long steps) {
        return steps == time() ? byTime(sequence) : byTime(sequence).get(interval(time() - steps, time()));
    }

    private static INDArray byTime(INDArray sequence) {
        return sequence.permute(2, 0, 1);
    }

    private static boolean hasShape(INDArray array, long... shape) {
        return Arrays.equals(array.shape(), shape);
    }
}
