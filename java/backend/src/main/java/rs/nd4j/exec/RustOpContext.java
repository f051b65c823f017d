package rs.nd4j.exec;

import org.bytedeco.javacpp.Pointer;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.BaseOpContext;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.random.RustRandom;

/** The arrays and arguments for one op, held apart from the op object. It is plain Java and owns no native memory. */
final class RustOpContext extends BaseOpContext {
    private boolean inPlace;

    /** Null until the context is given a state of its own. */
    private Random ownRandom;

    static RustOpContext of(OpContext context) {
        if (!(context instanceof RustOpContext)) {
            throw new IllegalArgumentException("Expected a context from Nd4j.getExecutioner().buildContext(), but got "
                    + context.getClass().getName());
        }
        return (RustOpContext) context;
    }

    /** Starts a call with everything here but the arrays. */
    Call withArguments(NativeOp kernel) {
        Call call = Call.to(kernel).random(Draws.stateOf(random()));
        for (long value : fastpath_i) {
            call.intArg(value);
        }
        for (double value : fastpath_t) {
            call.floatArg(value);
        }
        for (boolean value : fastpath_b) {
            call.boolArg(value);
        }
        for (DataType type : fastpath_d) {
            call.typeArg(type);
        }
        return call;
    }

    boolean isInPlace() {
        return inPlace;
    }

    private Random random() {
        return ownRandom == null ? Nd4j.getRandom() : ownRandom;
    }

    @Override
    public void markInplace(boolean inPlace) {
        this.inPlace = inPlace;
    }

    @Override
    public void setRngStates(long root, long node) {
        ownRandom = new RustRandom();
        ownRandom.setStates(root, node);
    }

    @Override
    public Pair<Long, Long> getRngStates() {
        return Pair.makePair(random().rootState(), random().nodeState());
    }

    @Override
    public Pointer contextPointer() {
        throw new UnsupportedOperationException("An op context of nd4j-rust has no native counterpart");
    }

    /** Has no effect: each op has one implementation. */
    @Override
    public void allowHelpers(boolean allowed) {}

    /** Has no effect: outputs are always checked, which is what keeps a wrong one from corrupting memory. */
    @Override
    public void shapeFunctionOverride(boolean skipChecks) {}

    @Override
    public void close() {}
}
