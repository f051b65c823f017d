package rs.nd4j.ffi;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** A call of an op on its way through the observers. Calls that nobody observes make no such object. */
public final class OpCall {
    /** Null rather than empty, so that one read settles an unobserved call. */
    static volatile Observer[] observers;

    private final Frame frame;
    private final NativeOp op;
    private final Observer[] chain;
    private int passed;

    OpCall(Frame frame, NativeOp op, Observer[] chain) {
        this.frame = frame;
        this.op = op;
        this.chain = chain;
        // Before any clock starts: it takes far longer than a small op.
        op.link();
    }

    /** Adds or removes an observer of all threads' calls. */
    public static synchronized void setObserving(Observer observer, boolean observing) {
        Set<Observer> all = new LinkedHashSet<>(observers == null ? Set.of() : Set.of(observers));
        if (observing) {
            all.add(observer);
        } else {
            all.remove(observer);
        }
        observers = all.isEmpty() ? null : all.toArray(new Observer[0]);
    }

    /** Whether anyone wants to see all calls. */
    public static boolean isObserved() {
        return observers != null;
    }

    /** Tells the observers of a step that has run inside a plan. */
    public static void reportStep(String name, String inputs, String outputs, long nanos) {
        Observer[] all = observers;
        for (int i = 0; all != null && i < all.length; i++) {
            all[i].observeStep(name, inputs, outputs, nanos);
        }
    }

    /** Hands the call to the next observer, or else to the op, and returns its status. */
    public int proceed() {
        return passed < chain.length ? chain[passed++].observe(this) : frame.invoke(op);
    }

    /** The op's name, after that of its table unless it is a custom op. */
    public String name() {
        return op.qualifiedName();
    }

    /** Whether the call only asks for the outputs' types and shapes. */
    public boolean isPlan() {
        return frame.isPlan();
    }

    /** The inputs' types, shapes and layouts. */
    public String inputs() {
        return describe(Frame.INPUT);
    }

    /** The outputs' types, shapes and layouts. */
    public String outputs() {
        return describe(Frame.OUTPUT);
    }

    private String describe(int tag) {
        return frame.operands(tag).stream().map(Operand::toString).collect(Collectors.joining(" "));
    }

    /** Stands between the callers and the ops. It must run no op itself, as the thread's frame is in use. */
    public interface Observer {
        /** Calls {@link OpCall#proceed} once, and returns what that returned. */
        int observe(OpCall call);

        /** Follows a step of a plan, whose call as a whole is not observed. */
        default void observeStep(String name, String inputs, String outputs, long nanos) {}
    }
}
