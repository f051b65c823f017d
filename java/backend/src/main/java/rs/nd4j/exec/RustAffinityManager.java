package rs.nd4j.exec;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.concurrency.BasicAffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.mend.SavedProperties;

/** There is one device, so nothing ever has to move. */
public final class RustAffinityManager extends BasicAffinityManager {
    @Override
    public void touch(INDArray array) {}

    @Override
    public void touch(DataBuffer buffer) {}

    /** A graph asks for each array that it stores, which is the only sign that one is being loaded. */
    @Override
    public int getNumberOfDevices() {
        SavedProperties.mendIfLoading();
        return super.getNumberOfDevices();
    }
}
