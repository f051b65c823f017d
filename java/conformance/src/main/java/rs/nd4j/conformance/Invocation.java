package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** A call with concrete operands, which the generic tests vary before they run it. */
final class Invocation {
    private static final long SEED = 119;

    final Case owner;
    final Call call;
    final Type type;
    final List<Operand> operands;
    long[] ints;
    double[] floats;
    Layout inputLayout = Layout.C;
    Layout outputLayout = Layout.C;
    /** A custom op's name or, once a numbered op has run, its table and number. */
    String reached;

    private final List<Placed> placed = new ArrayList<>();
    private final List<INDArray> arrays = new ArrayList<>();

    Invocation(Case owner, Call call, Type type, List<Operand> operands) {
        this.owner = owner;
        this.call = call;
        this.type = type;
        this.operands = new ArrayList<>(operands);
        this.ints = call.ints();
        this.floats = call.floats();
        this.reached = call.op;
    }

    List<INDArray> run() {
        place();
        Nd4j.getRandom().setSeed(SEED);
        return execute();
    }

    /** Makes the operands' arrays. */
    void place() {
        for (int position = 0; position < operands.size(); position++) {
            Operand operand = operands.get(position);
            Placed fresh = operand.value == null
                    ? null
                    : new Placed(operand.value, operand.isOutput ? outputLayout : inputLayout);
            placed.add(fresh);
            arrays.add(fresh == null ? operand.existing : fresh.array);
        }
        for (int position = 0; position < operands.size(); position++) {
            if (operands.get(position).sameAs >= 0) {
                arrays.set(position, arrays.get(operands.get(position).sameAs));
            }
        }
    }

    List<INDArray> execute() {
        return call.isNumbered() ? List.of(NumberedOps.run(this, arrays)) : runCustom();
    }

    private List<INDArray> runCustom() {
        DynamicCustomOp op = new DynamicCustomOp(call.op, arrays(false), arrays(true));
        op.addIArgument(ints);
        op.addTArgument(floats);
        call.booleans().forEach(op::addBArgument);
        op.addDArgument(call.dataTypes(type));
        op.addSArgument(call.strings());
        op.setInplaceCall(isMarked(Mark.INPLACE));
        INDArray[] returned = Nd4j.exec(op);
        return isMarked(Mark.INPLACE) ? List.of() : Arrays.asList(returned);
    }

    /** Marks describe a case's last step. */
    boolean isMarked(Mark mark) {
        return call == owner.last() && owner.has(mark);
    }

    /** The arrays of the inputs or of the supplied outputs, once this has run. */
    INDArray[] arrays(boolean outputs) {
        return IntStream.range(0, arrays.size())
                .filter(position -> operands.get(position).isOutput == outputs)
                .mapToObj(arrays::get)
                .toArray(INDArray[]::new);
    }

    /** Says what the run wrote that it should have left alone. */
    Optional<String> damage() {
        for (int position = 0; position < placed.size(); position++) {
            Placed operand = placed.get(position);
            if (operand == null) {
                continue;
            }
            if (!operand.gapsAreIntact()) {
                return Optional.of("wrote outside the view of operand " + position);
            }
            if (isReadOnly(position) && !Placed.read(operand.array).isIdenticalTo(operands.get(position).value)) {
                return Optional.of("changed input " + position + " to " + Placed.read(operand.array));
            }
        }
        return Optional.empty();
    }

    private boolean isReadOnly(int position) {
        return !operands.get(position).isOutput
                && !owner.changesInputs()
                && operands.stream().noneMatch(other -> other.isOutput && other.sameAs == position);
    }
}
