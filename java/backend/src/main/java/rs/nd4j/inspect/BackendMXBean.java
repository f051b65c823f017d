package rs.nd4j.inspect;

/** {@link rs.nd4j.Nd4jRust} for JMX, under the name {@code rs.nd4j:type=Backend}. */
public interface BackendMXBean {
    /** See {@link rs.nd4j.Nd4jRust#liveBytes}. */
    long getLiveBytes();

    /** See {@link rs.nd4j.Nd4jRust#peakBytes}. */
    long getPeakBytes();

    /** See {@link rs.nd4j.Nd4jRust#cachedBytes}. */
    long getCachedBytes();

    /** See {@link rs.nd4j.Nd4jRust#threads}. */
    int getThreads();

    /** See {@link rs.nd4j.Nd4jRust#setThreads}. */
    void setThreads(int threads);
}
