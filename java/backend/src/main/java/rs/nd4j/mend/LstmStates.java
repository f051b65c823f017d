package rs.nd4j.mend;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import rs.nd4j.compat.Fields;

/** {@code sd.rnn.lstmLayer} passes its first cell state and its first output in the wrong order. */
final class LstmStates {
    private LstmStates() {}

    /** A loaded op takes both states for one variable, and so keeps the order in which it was trained. */
    static void putInOrder(LSTMLayer op) {
        SDVariable cell = (SDVariable) Fields.read(op, LSTMLayer.class, "cLast");
        SDVariable output = (SDVariable) Fields.read(op, LSTMLayer.class, "yLast");
        if (cell == null || output == null || cell.name().equals(output.name())) {
            return;
        }
        SameDiffOp node = op.getSameDiff().getOps().get(op.getOwnName());
        int first = Collections.indexOfSubList(node.getInputsToOp(), List.of(cell.name(), output.name()));
        if (first >= 0) {
            List<String> inputs = new ArrayList<>(node.getInputsToOp());
            Collections.swap(inputs, first, first + 1);
            node.setInputsToOp(inputs);
        }
    }
}
