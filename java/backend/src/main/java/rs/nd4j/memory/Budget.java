package rs.nd4j.memory;

/** How much garbage and how many cached blocks fit beside the heap and the arrays in use. */
final class Budget {
    private static final long MIB = 1 << 20;
    private static final long LARGEST_CACHE = 768 * MIB;

    /** What the JVM takes beside its heap, for classes, compiled code and stacks. */
    private static final long JVM_BYTES = 64 * MIB;

    /** A process at its ceiling still gets this fraction of it, or it would do nothing but collect. */
    private static final int LEAST_FRACTION = 32;

    /** The bytes that are left below the ceiling, which may be negative. */
    final long spare;

    /** How far native memory may grow between collections. */
    final long limit;

    /** What garbage and cached blocks may hold together before cached blocks are released. */
    final long cacheLimit;

    /** {@code wantedLimit} is the limit where there is room for it. */
    Budget(long wantedLimit, long ceiling, long heap, long arraysInUse) {
        spare = ceiling - JVM_BYTES - heap - arraysInUse;
        // The other half is for the arrays and the heap to grow into, and for what other libraries allocate.
        limit = Math.min(wantedLimit, Math.max(spare / 2, ceiling / LEAST_FRACTION));
        cacheLimit = Math.min(limit, LARGEST_CACHE);
    }

    /** The limit unless one is configured. It is enough to fill the cache. */
    static long defaultLimit() {
        return Math.max(Runtime.getRuntime().maxMemory(), LARGEST_CACHE);
    }
}
