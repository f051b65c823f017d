package rs.nd4j.memory;

import java.util.concurrent.atomic.AtomicLong;
import rs.nd4j.ffi.Natives;

/**
 * Names the content of a {@link Region}, so that Rust can keep what it has packed from it. Content gets a number when
 * it is used a second time, and loses it with the next write. No number is given twice.
 */
public final class Version {
    /** What {@link #use} returns for content without a number. */
    public static final long NONE = 0;

    private static final AtomicLong IDS = new AtomicLong();

    private volatile boolean used;
    private volatile long number = NONE;

    /** Drawn with the first number. */
    private volatile long id;

    /** Guarded by this object's lock. */
    private long lastNumber = NONE;

    Version() {}

    /** The key of the memory's packings in Rust, once {@link #use} has returned a number. */
    public long id() {
        return id;
    }

    /** Notes that an op is about to read the memory that this belongs to, and returns its content's number. */
    public long use(Region memory) {
        long current = number;
        return current != NONE ? current : useUnnumbered(memory);
    }

    boolean isNumbered() {
        return number != NONE;
    }

    /** Follows a write. Packings of the old content are of no more use, so they are freed now. */
    void invalidate() {
        if (used && forget()) {
            Natives.dropPackings(id);
        }
    }

    private synchronized long useUnnumbered(Region memory) {
        if (used && number == NONE) {
            if (id == 0) {
                long key = IDS.incrementAndGet();
                // This stays after a close, as an op on another thread may then still be packing.
                Reclaimer.register(memory, () -> Natives.dropPackings(key));
                id = key;
            }
            number = ++lastNumber;
        }
        used = true;
        return number;
    }

    /** Returns whether the content had a number. */
    private synchronized boolean forget() {
        boolean numbered = isNumbered();
        number = NONE;
        used = false;
        return numbered;
    }
}
