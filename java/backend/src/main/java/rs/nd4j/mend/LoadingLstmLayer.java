package rs.nd4j.mend;

import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;

/**
 * Stands in for an {@link LSTMLayer} while its graph loads. That class looks its weights up among its inputs before the
 * loader has connected any, and fails. This one waits for them, and then gives its place to an op of the real class.
 */
public final class LoadingLstmLayer extends LSTMLayer {
    private Map<String, Object> properties = Map.of();
    private boolean awaitsInputs;

    @Override
    public void setPropertiesForFunction(Map<String, Object> properties) {
        this.properties = properties;
        super.setPropertiesForFunction(properties);
    }

    @Override
    public void configureWithSameDiff(SameDiff graph) {
        awaitsInputs = graph.getInputsForOp(this) == null;
        if (!awaitsInputs) {
            super.configureWithSameDiff(graph);
        }
    }

    /** The loader's first question once it has connected the inputs. */
    @Override
    public int getNumOutputs() {
        if (awaitsInputs) {
            awaitsInputs = false;
            sameDiff.getOps().get(ownName).setOp(realOp());
        }
        return super.getNumOutputs();
    }

    private LSTMLayer realOp() {
        LSTMLayer op = new LSTMLayer();
        op.setOwnName(ownName);
        op.addIArgument(iArgs());
        op.addTArgument(tArgs());
        op.addBArgument(bArgs());
        op.setPropertiesForFunction(properties);
        op.configureWithSameDiff(sameDiff);
        return op;
    }
}
