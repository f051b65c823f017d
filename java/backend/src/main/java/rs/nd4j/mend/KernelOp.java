package rs.nd4j.mend;

import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.ffi.NativeOp;

/** An op of a graph that is a kernel of any table and its arguments, with none of nd4j-api's classes in between. */
public class KernelOp extends DynamicCustomOp {
    private final NativeOp kernel;
    private final List<DataType> outputTypes;

    /** Joins the graph, in its current name scope. */
    @SuppressWarnings("this-escape") // As every op does, it registers itself.
    public KernelOp(SameDiff graph, NativeOp kernel, SDVariable[] inputs, List<DataType> outputTypes) {
        super(kernel.name());
        this.kernel = kernel;
        this.outputTypes = outputTypes;
        sameDiff = graph;
        ownName = graph.getOpName(kernel.name());
        graph.addArgsFor(inputs, this);
    }

    NativeOp kernel() {
        return kernel;
    }

    @Override
    public int getNumOutputs() {
        return outputTypes.size();
    }

    @Override
    public List<DataType> calculateOutputDataTypes(List<DataType> inputTypes) {
        return outputTypes;
    }

    /** The inherited method first looks the op up among the named ones. */
    @Override
    public List<LongShapeDescriptor> calculateOutputShape(OpContext context) {
        return Nd4j.getExecutioner().calculateOutputShape(this, context);
    }
}
