package rs.nd4j.layers;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.array.RustArray;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/** What the gradient of an LSTM layer needs of a forward run. It lies outside the workspaces, which it may outlive. */
final class LstmTape implements AutoCloseable {
    private static final NativeOp IDENTICAL = Registry.internal("identical");

    final INDArray gates;
    final INDArray hidden;
    final INDArray memory;
    final INDArray lastHidden;
    final INDArray lastMemory;

    private final long[] functions;
    private final List<INDArray> owned = new ArrayList<>();

    /** Copies, as DL4J and its listeners may write to the originals, or hand over other arrays with the same values. */
    private final List<INDArray> operands = new ArrayList<>();

    private LstmTape(LstmSequence sequence) {
        DataType type = computeType(sequence);
        long time = sequence.time();
        long batch = sequence.batch();
        long units = sequence.units();
        gates = allocate(type, 'c', time, batch, LstmSequence.BLOCKS * units);
        hidden = allocate(type, 'c', time + 1, batch, units);
        memory = allocate(type, 'c', time + 1, batch, units);
        lastHidden = allocate(sequence.type(), 'f', batch, units);
        lastMemory = allocate(sequence.type(), 'c', batch, units);
        functions = sequence.functions;
    }

    /** Runs the sequence, and writes its output too. */
    static LstmTape record(LstmSequence sequence, INDArray output) {
        LstmTape tape = new LstmTape(sequence);
        sequence.forward(output, tape);
        return tape;
    }

    /** About the size of a tape that remembers its sequence. */
    static long bytesToKeep(LstmSequence sequence) {
        long states = sequence.time() * sequence.batch() * sequence.units();
        return (LstmSequence.BLOCKS + 2) * states * computeType(sequence).width() + bytesOf(sequence.operands());
    }

    /** Prepares for {@link #isOf}. */
    void remember(LstmSequence sequence) {
        for (INDArray operand : sequence.operands()) {
            operands.add(allocate(operand.dataType(), operand.ordering(), operand.shape())
                    .assign(operand));
        }
    }

    /** Whether this sequence equals the remembered one to the last bit. */
    boolean isOf(LstmSequence sequence) {
        List<INDArray> others = sequence.operands();
        boolean same = Arrays.equals(functions, sequence.functions) && others.size() == operands.size();
        for (int i = 0; same && i < others.size(); i++) {
            same = Call.to(IDENTICAL)
                            .inputs(others.get(i), operands.get(i))
                            .result()
                            .getLong(0)
                    != 0;
        }
        return same;
    }

    long bytes() {
        return bytesOf(owned);
    }

    /** Frees the memory now, so that the next step finds it still in the caches. */
    @Override
    public void close() {
        owned.forEach(INDArray::close);
    }

    private INDArray allocate(DataType type, char order, long... shape) {
        INDArray array = RustArray.allocate(type, shape, order, false, null);
        owned.add(array);
        return array;
    }

    private static DataType computeType(LstmSequence sequence) {
        return sequence.type() == DataType.DOUBLE ? DataType.DOUBLE : DataType.FLOAT;
    }

    private static long bytesOf(List<INDArray> arrays) {
        return arrays.stream()
                .mapToLong(array -> array.length() * array.dataType().width())
                .sum();
    }
}
