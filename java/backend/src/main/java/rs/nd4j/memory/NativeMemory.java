package rs.nd4j.memory;

import java.util.concurrent.atomic.AtomicLong;
import org.bytedeco.javacpp.Pointer;
import rs.nd4j.ffi.Natives;

/**
 * Counts native memory, and requests collections on its behalf: the collector sees only the small Java objects that
 * own it, and would otherwise let gigabytes of dropped arrays pile up.
 */
public final class NativeMemory {
    private static final long MIB = 1 << 20;
    private static final long SMALLEST_DEFAULT_LIMIT = 768 * MIB;
    private static final long LIMIT = configuredLimit();

    /** Growth beyond this causes a collection, once the program has rested from the last. */
    private static final long ALLOWANCE = Math.min(LIMIT, 256 * MIB);

    /** The program runs this many times as long as a collection took before the next is requested. */
    private static final int REST_FACTOR = 9;

    // Collecting a small heap costs no more than touching some MiB of fresh pages. So when growth dwarfs the heap and
    // the cache is about to run dry, a collection comes early. With little to gain, it waits for a longer rest.
    private static final long EARLY_ALLOWANCE = 32 * MIB;
    private static final int EARLY_GROWTH_PER_HEAP_BYTE = 3;
    private static final long WORTHWHILE_GROWTH = 128 * MIB;
    private static final long DRY_CACHE = 8 * MIB;

    private static final long CACHE_LIMIT = Math.min(LIMIT, SMALLEST_DEFAULT_LIMIT);
    private static final long CACHE_SLACK = CACHE_LIMIT / 8;

    private static final AtomicLong PEAK = new AtomicLong();

    /** The fewest live bytes since the last collection: what it left, once all that it found has been freed. */
    private static final AtomicLong FLOOR = new AtomicLong();

    private static volatile long lastCollectionEnd = System.nanoTime();
    private static volatile long lastCollectionNanos;
    private static volatile boolean allocatedLately;

    static {
        Natives.setCacheLimit(CACHE_LIMIT);
    }

    private NativeMemory() {}

    /** The bytes held by arrays, workspaces and tensor lists, including dropped ones that await collection. */
    public static long liveBytes() {
        Reclaimer.drain();
        return Natives.liveBytes();
    }

    /** The most that {@link #liveBytes} has been. */
    public static long peakBytes() {
        return PEAK.accumulateAndGet(Natives.liveBytes(), Math::max);
    }

    /** The bytes of freed blocks that are kept for reuse. */
    public static long cachedBytes() {
        return Natives.cachedBytes();
    }

    /** How far {@link #liveBytes} may grow between collections, however slow those are. */
    public static long limit() {
        return LIMIT;
    }

    /** Frees all that can be freed, as the last resort before an {@link OutOfMemoryError}. */
    public static void reclaim() {
        collect();
        releaseCache();
    }

    static long allocate(long bytes, boolean zeroed) {
        noteGrowth(bytes);
        long address = Natives.allocate(bytes, zeroed);
        if (address == 0) {
            reclaim();
            address = Natives.allocate(bytes, zeroed);
        }
        if (address == 0) {
            throw new OutOfMemoryError("Cannot allocate " + bytes + " bytes of native memory, with "
                    + Natives.liveBytes() + " bytes in use");
        }
        long live = Natives.liveBytes();
        if (live > PEAK.get()) {
            PEAK.accumulateAndGet(live, Math::max);
        }
        return address;
    }

    /** Frees what is known to be garbage, and looks for more if these further bytes call for it. */
    static void noteGrowth(long bytes) {
        if (!allocatedLately) {
            allocatedLately = true;
        }
        if (isCollectionDue(bytes)) {
            synchronized (NativeMemory.class) {
                if (isCollectionDue(bytes)) {
                    collect();
                }
            }
        }
        // Garbage and cached blocks share one budget, or a program whose sizes change would hold both in full.
        long room = Math.max(0, CACHE_LIMIT - (Natives.liveBytes() - FLOOR.get()));
        if (cachedBytes() > room + CACHE_SLACK) {
            trimCache(room);
        }
    }

    static void releaseCache() {
        trimCache(0);
    }

    /** Gives the cache back to the system if nothing was allocated since the last call. */
    static void releaseCacheIfIdle() {
        if (!allocatedLately && cachedBytes() > 0) {
            releaseCache();
        }
        allocatedLately = false;
    }

    private static synchronized void trimCache(long bytes) {
        Natives.setCacheLimit(bytes);
        Natives.setCacheLimit(CACHE_LIMIT);
    }

    private static boolean isCollectionDue(long bytes) {
        long live = liveBytes();
        if (live < FLOOR.get()) {
            FLOOR.accumulateAndGet(live, Math::min);
        }
        long growth = live - FLOOR.get();
        // The new block is no garbage, so it counts only where a collection could make room for it.
        boolean overLimit = growth > ALLOWANCE / 2 && bytes > LIMIT - growth;
        return overLimit
                || growth > ALLOWANCE && hasRested(REST_FACTOR)
                || growth > EARLY_ALLOWANCE && repaysEarlyCollection(growth, bytes);
    }

    private static boolean hasRested(double factor) {
        return System.nanoTime() - lastCollectionEnd >= factor * lastCollectionNanos;
    }

    private static boolean repaysEarlyCollection(long growth, long bytes) {
        Runtime runtime = Runtime.getRuntime();
        return hasRested(REST_FACTOR * Math.max(1, (double) WORTHWHILE_GROWTH / growth))
                && cachedBytes() - bytes < DRY_CACHE
                && growth > EARLY_GROWTH_PER_HEAP_BYTE * (runtime.totalMemory() - runtime.freeMemory());
    }

    private static synchronized void collect() {
        long start = System.nanoTime();
        Reclaimer.collect();
        lastCollectionEnd = System.nanoTime();
        lastCollectionNanos = lastCollectionEnd - start;
        FLOOR.set(liveBytes());
    }

    /** Leaves JavaCPP alone unless its setting is present, as touching {@link Pointer} loads a library. */
    private static long configuredLimit() {
        String text = System.getProperty("org.bytedeco.javacpp.maxbytes");
        text = System.getProperty("org.bytedeco.javacpp.maxBytes", text);
        long configured = text == null ? 0 : Pointer.maxBytes();
        return configured > 0 ? configured : Math.max(Runtime.getRuntime().maxMemory(), SMALLEST_DEFAULT_LIMIT);
    }
}
