package rs.nd4j.memory;

import java.util.concurrent.atomic.AtomicLong;
import rs.nd4j.ffi.Natives;

/**
 * Counts native memory, and requests collections on its behalf: the collector sees only the small Java objects that
 * own it, and would otherwise let gigabytes of dropped arrays pile up.
 */
public final class NativeMemory {
    private static final long MIB = 1 << 20;
    private static final long WANTED_LIMIT = wantedLimit();

    /** Growth beyond this causes a collection, once the program has rested from the last. */
    private static final long ALLOWANCE = 256 * MIB;

    /** The program runs this many times as long as a collection took before the next is requested. */
    private static final int REST_FACTOR = 9;

    /** No system hands out fresh pages faster than this. */
    private static final int FAULTED_BYTES_PER_NANO = 20;

    // Collecting a small heap costs no more than touching some MiB of fresh pages. So when growth dwarfs the heap and
    // the cache is about to run dry, a collection comes early. With little to gain, it waits for a longer rest.
    private static final long EARLY_ALLOWANCE = 32 * MIB;
    private static final int EARLY_GROWTH_PER_HEAP_BYTE = 3;
    private static final long WORTHWHILE_GROWTH = 128 * MIB;
    private static final long DRY_CACHE = 8 * MIB;

    /** A program that holds less is never kept waiting for the ceilings to be measured, or for a collection at rest. */
    private static final long NEGLIGIBLE = 32 * MIB;

    /** The budget follows the heap and the arrays in use, each time that this much has been allocated. */
    private static final long BUDGET_STEP = 4 * MIB;

    /** A burst is over when a period allocates less than this fraction of what the busiest one did. */
    private static final int QUIET_FRACTION = 8;

    private static final AtomicLong ALLOCATED_IN_PERIOD = new AtomicLong();
    private static final AtomicLong PEAK = new AtomicLong();

    /** The fewest live bytes since the last collection: what it left, once all that it found has been freed. */
    private static final AtomicLong FLOOR = new AtomicLong();

    private static volatile long lastCollectionEnd = System.nanoTime();
    private static volatile long lastCollectionNanos;
    private static volatile Ceilings ceilings = Ceilings.GUESSED;
    private static volatile Budget budget;

    /** What {@link #packedBytes} was when it was last counted. */
    private static final AtomicLong PACKED = new AtomicLong();

    /** Ops keep no packings unless more than this is spare. */
    private static volatile long roomForPackings;

    /** The most that one period has allocated since the last burst ended. Guarded by the class's lock. */
    private static long busiestPeriod;

    static {
        updateBudget();
    }

    private NativeMemory() {}

    /** The bytes held by arrays, workspaces, tensor lists and packings, even dropped ones that await collection. */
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

    /** The part of {@link #liveBytes} that holds operands which ops have packed and kept. */
    public static long packedBytes() {
        Reclaimer.drain();
        return Natives.packedBytes();
    }

    /** Whether ops may keep packings now. */
    public static boolean hasRoomForPackings() {
        return budget.spare > roomForPackings;
    }

    /** Follows an op that may have kept packings. Rust allocates those itself, and they count as any other growth. */
    public static void notePackings() {
        long packed = Natives.packedBytes();
        if (packed != PACKED.get()) {
            countAllocated(Math.max(0, packed - PACKED.getAndSet(packed)));
            noteAllocation();
            collectIfDue(0);
        }
    }

    /** How far {@link #liveBytes} may now grow between collections, however slow those are. */
    public static long limit() {
        measureCeilings();
        return budget.limit;
    }

    /** Runs an action that frees native memory once its owner is collected. It must not refer to the owner. */
    public static void whenCollected(Object owner, Runnable release) {
        Reclaimer.register(owner, release);
    }

    /** Frees all that can be freed, as the last resort before an {@link OutOfMemoryError}. */
    public static void reclaim() {
        dropPackings();
        collect();
        Natives.releaseAll();
    }

    /** Gives back what has not been needed since the last call. A daemon thread calls this every ten seconds. */
    public static synchronized void endPeriod() {
        long allocated = ALLOCATED_IN_PERIOD.getAndSet(0);
        busiestPeriod = Math.max(busiestPeriod, allocated);
        // What a burst has dropped would otherwise wait for growth that may never come.
        if (busiestPeriod > NEGLIGIBLE && allocated < busiestPeriod / QUIET_FRACTION && hasRested(REST_FACTOR)) {
            busiestPeriod = 0;
            if (liveBytes() > NEGLIGIBLE) {
                collect();
                Natives.releaseAll();
            }
        }
        Natives.releaseUnused();
        updateBudget();
    }

    /** The lowest ceiling on the process's memory, as far as that is known. */
    static long ceiling() {
        return ceilings.lowest(FLOOR.get());
    }

    /** Call {@link #noteGrowth} first. */
    static long allocate(long bytes, boolean zeroed) {
        long address = Natives.allocate(bytes, zeroed);
        if (address == 0) {
            reclaim();
            address = Natives.allocate(bytes, zeroed);
        }
        if (address == 0) {
            throw new OutOfMemoryError("Cannot allocate " + bytes + " bytes of native memory, with "
                    + Natives.liveBytes() + " bytes in use");
        }
        noteAllocation();
        return address;
    }

    /** As {@link #allocate}, but only memory that has been used before. Returns 0 if there is none. */
    static long reuse(long bytes) {
        long address = Natives.reuse(bytes);
        if (address != 0) {
            noteAllocation();
        }
        return address;
    }

    /** Frees what is known to be garbage, and looks for more if these further bytes call for it. */
    static void noteGrowth(long bytes) {
        countAllocated(bytes);
        collectIfDue(bytes);
    }

    private static void countAllocated(long bytes) {
        if (ALLOCATED_IN_PERIOD.getAndAdd(bytes) % BUDGET_STEP + bytes >= BUDGET_STEP) {
            if (ceilings == Ceilings.GUESSED && Natives.liveBytes() + cachedBytes() + bytes > NEGLIGIBLE) {
                measureCeilings();
            }
            updateBudget();
        }
    }

    private static void collectIfDue(long bytes) {
        if (isCollectionDue(bytes)) {
            synchronized (NativeMemory.class) {
                if (isCollectionDue(bytes)) {
                    collect();
                    if (Natives.packedBytes() > Math.max(0, budget.spare - bytes)) {
                        dropPackings();
                    }
                }
            }
        }
    }

    private static void noteAllocation() {
        long live = Natives.liveBytes();
        if (live > PEAK.get()) {
            PEAK.accumulateAndGet(live, Math::max);
        }
        // Garbage and cached blocks share one budget, or a program whose sizes change would hold both in full.
        long cacheLimit = budget.cacheLimit;
        long room = Math.max(0, cacheLimit - (live - FLOOR.get()));
        if (cachedBytes() > room + cacheLimit / 8) {
            Natives.trimCache(room);
        }
    }

    private static synchronized void measureCeilings() {
        if (ceilings == Ceilings.GUESSED) {
            ceilings = Ceilings.measure();
            updateBudget();
        }
    }

    /** Threads may race here, as each finds nearly the same. */
    private static void updateBudget() {
        Budget next = new Budget(WANTED_LIMIT, ceiling(), Runtime.getRuntime().totalMemory(), FLOOR.get());
        budget = next;
        Natives.setCacheLimit(next.cacheLimit);
    }

    private static boolean isCollectionDue(long bytes) {
        long live = liveBytes();
        if (live < FLOOR.get()) {
            FLOOR.accumulateAndGet(live, Math::min);
        }
        long growth = live - FLOOR.get();
        Budget now = budget;
        // The new block is no garbage, so it counts only where a collection could make room for it. Where it would not
        // fit at all, that may be because arrays that survived the last collection have been dropped since.
        boolean mayFindRoom = growth > Math.min(now.limit, ALLOWANCE) / 2 || bytes > now.spare - growth;
        boolean overLimit = mayFindRoom && bytes > now.limit - growth;
        return overLimit
                || growth > ALLOWANCE && hasRested(REST_FACTOR)
                || growth > ALLOWANCE && outgrowsCache(growth, bytes, now)
                || growth > EARLY_ALLOWANCE && repaysEarlyCollection(growth, bytes);
    }

    private static boolean hasRested(double factor) {
        return System.nanoTime() - lastCollectionEnd >= factor * lastCollectionNanos;
    }

    /** Garbage beyond the cache's size goes back to the system, and its successors must be faulted in again. */
    private static boolean outgrowsCache(long growth, long bytes, Budget now) {
        return bytes > now.cacheLimit - growth && lastCollectionNanos < growth / FAULTED_BYTES_PER_NANO;
    }

    private static boolean repaysEarlyCollection(long growth, long bytes) {
        Runtime runtime = Runtime.getRuntime();
        return hasRested(REST_FACTOR * Math.max(1, (double) WORTHWHILE_GROWTH / growth))
                && cachedBytes() - bytes < DRY_CACHE
                && growth > EARLY_GROWTH_PER_HEAP_BYTE * (runtime.totalMemory() - runtime.freeMemory());
    }

    private static synchronized void collect() {
        measureCeilings();
        long start = System.nanoTime();
        Reclaimer.collect();
        lastCollectionEnd = System.nanoTime();
        lastCollectionNanos = lastCollectionEnd - start;
        FLOOR.set(liveBytes());
        updateBudget();
    }

    /** Ops pack again only once that would leave as much spare as it takes, or packings would come and go by turns. */
    private static synchronized void dropPackings() {
        roomForPackings = Math.max(roomForPackings, 2 * Natives.packedBytes());
        Natives.dropAllPackings();
        FLOOR.accumulateAndGet(Natives.liveBytes(), Math::min);
        updateBudget();
    }

    private static long wantedLimit() {
        long configured = Ceilings.configuredMaxBytes();
        return configured > 0 ? configured : Budget.defaultLimit();
    }
}
