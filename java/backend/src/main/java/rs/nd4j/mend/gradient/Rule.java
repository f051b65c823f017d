package rs.nd4j.mend.gradient;

import java.util.List;

/** How to differentiate one op. */
interface Rule {
    /** Stands for a gradient that the op does not have. The op is refused if that input needs one. */
    Value NONE = new Value(null, null);

    /** The gradient for each input, in its shape, or null where it is zero. Those after the list's end have none. */
    List<Value> gradients(Node op);
}
