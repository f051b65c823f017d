package rs.nd4j.ffi;

/** The library's entry points other than ops. The first use loads the library. */
public final class Natives {
    static {
        Library.load();
        setThreads(requestedThreads());
    }

    private Natives() {}

    /** A tab-separated line for each op, as docs/call-frame.md describes. */
    static native String describeOps();

    /** The version of the Rust crate. */
    public static native String version();

    /** The instruction set that the kernels use on this machine. */
    public static native String cpuLevel();

    /** How many threads a large op uses. */
    public static native int threads();

    /** Sets how many threads a large op uses. */
    public static native void setThreads(int threads);

    /** As {@link #setThreads}, for a count that a user gives. */
    public static void requestThreads(int threads) {
        if (threads < 1) {
            throw new IllegalArgumentException("The thread count must be at least 1, but is " + threads);
        }
        setThreads(threads);
    }

    /** Returns the address of a block aligned to at least 16 bytes, or 0 if there is no room. */
    public static native long allocate(long bytes, boolean zeroed);

    /** As {@link #allocate} without zeroing, but returns 0 rather than fresh pages, which are zero at no cost. */
    public static native long reuse(long bytes);

    /** Zeroes memory, faster than the JVM does and without holding up its safepoints. */
    public static native void zero(long address, long bytes);

    /** Gives back a block from {@link #allocate} or {@link #reuse}, with the size that was asked for. */
    public static native void free(long address, long bytes);

    /** The bytes that Rust has handed out and not got back, tensor lists included. */
    public static native long liveBytes();

    /** The bytes of freed blocks that Rust keeps for reuse. */
    public static native long cachedBytes();

    /** Caps {@link #cachedBytes}, and releases what exceeds the cap. */
    public static native void setCacheLimit(long bytes);

    /** Releases the cached bytes beyond these, this once. */
    public static native void trimCache(long bytes);

    /** Ends the worker threads, and gives the system all that is only kept for speed. A later op starts anew. */
    public static native void rest();

    /** Gives the system all freed blocks, and the scratch space that no op is using. */
    public static native void releaseAll();

    /** Gives the system as much of those as was not needed since the last call. */
    public static native void releaseUnused();

    /** The part of {@link #liveBytes} that kept packings take. */
    public static native long packedBytes();

    /** Frees the packings that ops have kept of the memory with this id, if there are any. */
    public static native void dropPackings(long id);

    /** Frees all kept packings. */
    public static native void dropAllPackings();

    /** Maps the start of a file for reading and writing. Returns 0 on failure. */
    public static native long mapFile(String path, long bytes);

    /** Undoes {@link #mapFile}. */
    public static native void unmapFile(long address);

    /** Gives back the reference to a tensor list that an op returned. */
    public static native void releaseList(long list);

    /** Frees a graph that was defined under this id, and its plans. Does nothing if there is none. */
    public static native void releaseGraph(long id);

    private static int requestedThreads() {
        String property = System.getProperty("rs.nd4j.threads");
        if (property != null) {
            int threads = parseCount(property);
            if (threads < 1) {
                throw new IllegalArgumentException("rs.nd4j.threads must be a positive integer, got " + property);
            }
            return threads;
        }
        // OpenMP's variable belongs to other programs too, so a value that we cannot use is no error.
        String openMp = System.getenv("OMP_NUM_THREADS");
        int threads = openMp == null ? 0 : parseCount(openMp.split(",", 2)[0]);
        return threads > 0 ? threads : Runtime.getRuntime().availableProcessors();
    }

    private static int parseCount(String text) {
        try {
            return Integer.parseInt(text.trim());
        } catch (NumberFormatException notANumber) {
            return 0;
        }
    }
}
