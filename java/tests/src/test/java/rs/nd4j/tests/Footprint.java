package rs.nd4j.tests;

import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.factory.Nd4j;

/** How far the process's resident memory has grown, as the system counts it. That includes the Java heap. */
final class Footprint {
    static final long MIB = 1 << 20;
    static final long GIB = 1 << 30;

    private final long start;
    private long peak;

    /** Counts from after the backend's first op. */
    Footprint() {
        Nd4j.ones(2).add(1);
        start = Pointer.physicalBytes();
    }

    long sample() {
        long growth = Pointer.physicalBytes() - start;
        peak = Math.max(peak, growth);
        return growth;
    }

    long peak() {
        return peak;
    }
}
