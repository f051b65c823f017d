package rs.nd4j.plan;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;

/** The one op of a {@link TrainingGraph}: the forward and the backward pass, as a call of the gradient function. */
public final class TrainingStep extends DynamicCustomOp {
    private static final String NAME = "training_step";
    private static final LongShapeDescriptor SCALAR = LongShapeDescriptor.fromShape(new long[0], DataType.FLOAT);

    private final PlanningSession session;
    private final List<String> placeholders;
    private final List<String> results;
    private final SpentGradients spent;

    /** Joins a graph that has these variables under the names that they have in the session's. */
    TrainingStep(
            SameDiff graph,
            PlanningSession session,
            List<String> placeholders,
            List<String> results,
            SpentGradients spent) {
        super(NAME);
        this.spent = spent;
        this.session = session;
        this.placeholders = placeholders;
        this.results = results;
        sameDiff = graph;
        ownName = graph.getOpName(NAME);
        graph.addArgsFor(placeholders.toArray(new String[0]), this);
        graph.addOutgoingFor(results.toArray(new String[0]), this);
    }

    /** SameDiff insists on allocating outputs. They are replaced, so the smallest will do. */
    @Override
    public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
        return Collections.nCopies(results.size(), SCALAR);
    }

    /** Takes the place of a kernel. */
    public INDArray[] run(OpContext context) {
        Map<String, INDArray> given = new HashMap<>();
        for (int index = 0; index < placeholders.size(); index++) {
            given.put(placeholders.get(index), context.getInputArray(index));
        }
        spent.close();
        Map<String, SDValue> values = session.output(
                        results, given, Map.of(), null, List.of(), List.of(), At.defaultAt(Operation.TRAINING))
                .getValueOutputs();
        spent.note(values);
        INDArray[] arrays =
                results.stream().map(name -> values.get(name).getTensorValue()).toArray(INDArray[]::new);
        context.setOutputArrays(arrays);
        return arrays;
    }
}
