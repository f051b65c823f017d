package rs.nd4j.call;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;

/** The side of {@code Nd4j.factory()} that makes a call's outputs. */
public interface OutputFactory {
    /** A dense array in the current workspace. It is not zeroed, as the op will write every element. */
    INDArray createOutput(DataType type, long[] shape, char order);
}
