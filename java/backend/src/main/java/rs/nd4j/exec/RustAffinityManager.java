package rs.nd4j.exec;

import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.concurrency.BasicAffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.mend.SavedProperties;

/** There is one device, so nothing ever has to move. */
public final class RustAffinityManager extends BasicAffinityManager {
    private static final ThreadLocal<boolean[]> ASKED_FOR_DEVICE = ThreadLocal.withInitial(() -> new boolean[1]);

    @Override
    public void touch(INDArray array) {}

    @Override
    public void touch(DataBuffer buffer) {}

    @Override
    public Integer getDeviceForCurrentThread() {
        ASKED_FOR_DEVICE.get()[0] = true;
        return super.getDeviceForCurrentThread();
    }

    /**
     * A graph asks this twice in a row for each array that it stores, which is the only sign that one is being loaded.
     * It also asks for each that it reads, but then just after the device, and a look at the stack would be too slow.
     */
    @Override
    public int getNumberOfDevices() {
        boolean[] isReading = ASKED_FOR_DEVICE.get();
        if (!isReading[0]) {
            SavedProperties.mendIfLoading();
        }
        isReading[0] = false;
        return super.getNumberOfDevices();
    }
}
