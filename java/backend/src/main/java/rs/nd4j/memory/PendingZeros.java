package rs.nd4j.memory;

import java.util.concurrent.locks.ReentrantLock;
import rs.nd4j.ffi.Natives;

/**
 * The zeros of a new buffer whose memory still holds another's values. They are written on its first access, and never
 * if that access overwrites it all, as an op does with its result.
 */
public final class PendingZeros {
    private final long address;
    private final long bytes;

    /** Held while the zeros, or the values that replace them, are written. Other threads wait for either. */
    private final ReentrantLock writing = new ReentrantLock();

    private volatile boolean settled;

    PendingZeros(long address, long bytes) {
        this.address = address;
        this.bytes = bytes;
    }

    /** Ends a {@linkplain RustBuffer#claim claim}. Unless all was overwritten, the next access finds zeros. */
    public void endClaim(boolean overwritten) {
        if (overwritten) {
            settled = true;
        }
        writing.unlock();
    }

    boolean arePending() {
        return !settled;
    }

    /** Never waits, so a thread may hold several claims. */
    boolean claim(long overwrittenBytes) {
        if (overwrittenBytes != bytes || !writing.tryLock()) {
            return false;
        }
        if (settled) {
            writing.unlock();
            return false;
        }
        return true;
    }

    /** Does nothing on the thread that holds a claim. The caller keeps the memory valid. */
    void write() {
        if (writing.isHeldByCurrentThread()) {
            return;
        }
        writing.lock();
        try {
            if (!settled) {
                Natives.zero(address, bytes);
                settled = true;
            }
        } finally {
            writing.unlock();
        }
    }
}
