package rs.nd4j.benchmark;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** What the machine can do at best, on all its cores. */
final class Hardware {
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    private Hardware() {}

    /** Runs this many fused multiply-adds of floats. */
    static Runnable multiplyingAndAdding(long count) {
        System.load(System.getProperty("benchmark.peakLibrary"));
        return () -> IntStream.range(0, CORES).parallel().forEach(core -> multiplyAdd(count / CORES));
    }

    /** Copies this many bytes between two buffers that stay the same. */
    static Runnable copying(int bytes) {
        ByteBuffer[] buffers = new ByteBuffer[2 * CORES];
        IntStream.range(0, buffers.length).forEach(index -> buffers[index] = ByteBuffer.allocateDirect(bytes / CORES));
        return () -> IntStream.range(0, CORES)
                .parallel()
                .forEach(core -> buffers[core].clear().put(buffers[CORES + core].clear()));
    }

    private static native void multiplyAdd(long count);
}
