package rs.nd4j.memory;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Cuts small buffers from a larger block, so that many share one allocation and one phantom reference. The block is
 * freed when all of them have been collected. Not thread-safe.
 */
final class Chunks {
    /** The most bytes that {@link #take} accepts. */
    static final int LARGEST = 1024;

    private static final int CHUNK_BYTES = 16 << 10;
    private static final int ALIGNMENT = 32;

    // One survivor pins a whole chunk. While chunks hold this much, or this fraction of the process's memory, small
    // buffers get blocks of their own.
    private static final long MOST_HELD = 512L << 20;
    private static final int MOST_HELD_FRACTION = 4;

    private static final AtomicLong HELD = new AtomicLong();
    private static final ThreadLocal<Chunks> OF_THREAD = ThreadLocal.withInitial(Chunks::new);

    private Block chunk;
    private int used = CHUNK_BYTES;

    static Chunks ofThisThread() {
        return OF_THREAD.get();
    }

    static long roundUp(long bytes) {
        return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** Zeroed memory, or null if chunks hold too much already. */
    Region take(long bytes) {
        if (bytes > CHUNK_BYTES - used && !refill()) {
            return null;
        }
        Region region = Region.keptBy(chunk, chunk.address + used, bytes);
        used += (int) roundUp(bytes);
        return region;
    }

    private boolean refill() {
        if (HELD.get() >= Math.min(MOST_HELD, NativeMemory.ceiling() / MOST_HELD_FRACTION)) {
            return false;
        }
        // Zeroing it all at once costs next to nothing for each buffer.
        chunk = Block.allocate(CHUNK_BYTES, true, () -> HELD.addAndGet(-CHUNK_BYTES));
        used = 0;
        HELD.addAndGet(CHUNK_BYTES);
        return true;
    }
}
