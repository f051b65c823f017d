package rs.nd4j;

import static org.nd4j.common.config.ND4JSystemProperties.INIT_NATIVEOPS_HOLDER;

import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.nativeblas.NativeOpsHolder;

/**
 * Stands in for libnd4j's C interface, which DL4J's crash report and {@code SystemInfo} query without going through the
 * backend. It reports a machine without devices and forwards the settings; everything else is refused by name.
 */
final class NoDevices extends Refusals {
    private final RustBackend backend;

    private NoDevices(RustBackend backend) {
        this.backend = backend;
    }

    static void install(RustBackend backend) {
        // Unless told otherwise, the holder loads libnd4j when it is first touched.
        String previous = System.setProperty(INIT_NATIVEOPS_HOLDER, "false");
        try {
            NativeOpsHolder.getInstance().setDeviceNativeOps(new NoDevices(backend));
        } finally {
            if (previous == null) {
                System.clearProperty(INIT_NATIVEOPS_HOLDER);
            } else {
                System.setProperty(INIT_NATIVEOPS_HOLDER, previous);
            }
        }
    }

    @Override
    RuntimeException refusal(String method) {
        return new UnsupportedOperationException(
                "NativeOps." + method + " belongs to libnd4j's C interface, which nd4j-rust does not have");
    }

    @Override
    public int getAvailableDevices() {
        return 0;
    }

    @Override
    public int getDevice() {
        return 0;
    }

    @Override
    public int setDevice(int device) {
        return 0;
    }

    @Override
    public String getDeviceName(int device) {
        return "CPU";
    }

    @Override
    public int getDeviceMajor(int device) {
        return 0;
    }

    @Override
    public int getDeviceMinor(int device) {
        return 0;
    }

    @Override
    public long getDeviceFreeMemory(int device) {
        return 0;
    }

    @Override
    public long getDeviceFreeMemoryDefault() {
        return 0;
    }

    @Override
    public long getDeviceTotalMemory(int device) {
        return 0;
    }

    @Override
    public long getCachedMemory(int device) {
        return 0;
    }

    @Override
    public int lastErrorCode() {
        return 0;
    }

    @Override
    public String lastErrorMessage() {
        return "";
    }

    @Override
    public boolean isBlasVersionMatches(int major, int minor, int build) {
        return true;
    }

    // The library picks its kernels for the CPU at run time, so it suits every CPU. Level 0 means "not ranked".

    @Override
    public int binaryLevel() {
        return 0;
    }

    @Override
    public int optimalLevel() {
        return 0;
    }

    @Override
    public boolean isMinimalRequirementsMet() {
        return true;
    }

    @Override
    public boolean isOptimalRequirementsMet() {
        return true;
    }

    @Override
    public boolean isExperimentalEnabled() {
        return false;
    }

    @Override
    public boolean isP2PAvailable() {
        return false;
    }

    @Override
    public int ompGetMaxThreads() {
        return backend.getEnvironment().maxThreads();
    }

    @Override
    public int ompGetNumThreads() {
        return ompGetMaxThreads();
    }

    @Override
    public void setOmpNumThreads(int threads) {
        backend.getEnvironment().setMaxThreads(threads);
    }

    @Override
    public void setElementThreshold(int elements) {
        if (elements > 0) {
            backend.getEnvironment().setElementwiseThreshold(elements);
        }
    }

    @Override
    public void setTADThreshold(int subArrays) {
        if (subArrays > 0) {
            backend.getEnvironment().setTadThreshold(subArrays);
        }
    }

    @Override
    public void enableDebugMode(boolean enabled) {
        backend.getEnvironment().setDebug(enabled);
    }

    @Override
    public void enableVerboseMode(boolean enabled) {
        backend.getEnvironment().setVerbose(enabled);
    }

    // The next eight do nothing on nd4j-native's CPU either.

    @Override
    public void setOmpMinThreads(int threads) {}

    @Override
    public void setGridLimit(int size) {}

    @Override
    public void enableP2P(boolean enabled) {}

    @Override
    public void checkP2P() {}

    @Override
    public void initializeDevicesAndFunctions() {}

    @Override
    public void setVedaDeviceLibFolder(String path) {}

    @Override
    public int streamSynchronize(Pointer stream) {
        return 0;
    }

    @Override
    public int eventSynchronize(Pointer event) {
        return 0;
    }

    @Override
    public Pointer pointerForAddress(long address) {
        return new PagedPointer(address);
    }

    @Override
    public String buildInfo() {
        return backend.buildInfo();
    }

    @Override
    public String toString() {
        return buildInfo();
    }
}
