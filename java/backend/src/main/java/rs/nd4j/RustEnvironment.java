package rs.nd4j;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.nd4j.linalg.factory.Environment;
import rs.nd4j.ffi.Natives;
import rs.nd4j.memory.NativeMemory;

/**
 * {@code Nd4j.getEnvironment()}. The thread count is the one setting that reaches the kernels. The others tune libnd4j
 * or a GPU; they start at nd4j-native's values and are remembered for programs that read them back.
 */
final class RustEnvironment implements Environment {
    private final Map<Integer, Long> groupLimits = new ConcurrentHashMap<>();
    private final Map<Integer, Long> deviceLimits = new ConcurrentHashMap<>();
    private volatile boolean verbose;
    private volatile boolean debug;
    private volatile boolean profiling;
    private volatile boolean detectingLeaks;
    private volatile boolean helpersAllowed = true;
    private volatile int tadThreshold = 1;
    private volatile int elementwiseThreshold = 1024;

    @Override
    public boolean isCPU() {
        return true;
    }

    @Override
    public int maxThreads() {
        return Natives.threads();
    }

    @Override
    public void setMaxThreads(int max) {
        Nd4jRust.setThreads(max);
    }

    @Override
    public int maxMasterThreads() {
        return maxThreads();
    }

    @Override
    public void setMaxMasterThreads(int max) {
        setMaxThreads(max);
    }

    @Override
    public long getDeviceCouner(int deviceId) {
        return deviceId == 0 ? NativeMemory.liveBytes() : 0;
    }

    @Override
    public boolean isVerbose() {
        return verbose;
    }

    @Override
    public void setVerbose(boolean enabled) {
        verbose = enabled;
    }

    @Override
    public boolean isDebug() {
        return debug;
    }

    @Override
    public void setDebug(boolean enabled) {
        debug = enabled;
    }

    @Override
    public boolean isProfiling() {
        return profiling;
    }

    @Override
    public void setProfiling(boolean enabled) {
        profiling = enabled;
    }

    @Override
    public boolean isDetectingLeaks() {
        return detectingLeaks;
    }

    @Override
    public void setLeaksDetector(boolean enabled) {
        detectingLeaks = enabled;
    }

    @Override
    public boolean helpersAllowed() {
        return helpersAllowed;
    }

    @Override
    public void allowHelpers(boolean enabled) {
        helpersAllowed = enabled;
    }

    @Override
    public boolean isDebugAndVerbose() {
        return debug && verbose;
    }

    @Override
    public int tadThreshold() {
        return tadThreshold;
    }

    @Override
    public void setTadThreshold(int threshold) {
        tadThreshold = threshold;
    }

    @Override
    public int elementwiseThreshold() {
        return elementwiseThreshold;
    }

    @Override
    public void setElementwiseThreshold(int threshold) {
        elementwiseThreshold = threshold;
    }

    @Override
    public long getGroupLimit(int group) {
        return groupLimits.getOrDefault(group, -1L);
    }

    @Override
    public void setGroupLimit(int group, long bytes) {
        groupLimits.put(group, bytes);
    }

    @Override
    public long getDeviceLimit(int deviceId) {
        return deviceLimits.getOrDefault(deviceId, 0L);
    }

    @Override
    public void setDeviceLimit(int deviceId, long bytes) {
        deviceLimits.put(deviceId, bytes);
    }

    @Override
    public void setMaxPrimaryMemory(long bytes) {}

    @Override
    public void setMaxSpecialMemory(long bytes) {}

    @Override
    public void setMaxDeviceMemory(long bytes) {}

    @Override
    public int blasMajorVersion() {
        return 0;
    }

    @Override
    public int blasMinorVersion() {
        return 0;
    }

    @Override
    public int blasPatchVersion() {
        return 0;
    }
}
