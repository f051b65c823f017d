package rs.nd4j.memory;

import java.lang.ref.Reference;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.ffi.Natives;

/**
 * A piece of native memory, valid for as long as this object is reachable and not retired.
 *
 * <p>Retiring frees it at once only if no other thread has ever entered it and its address has not been handed out.
 * Otherwise the collector frees it. So nobody reads freed memory, yet an access needs no lock and no counter.
 */
final class Block {
    private static final Runnable NOTHING = () -> {};

    final long address;

    private final long creator = Thread.currentThread().getId();
    private final Reclaimer.Claim claim;

    // A newcomer writes `shared` and then reads `retired`; retire() does the opposite. One of them sees the other.
    private volatile boolean shared;
    private volatile boolean retired;

    /** Null if the block never needed any. */
    private final PendingZeros zeros;

    private Block(long address, PendingZeros zeros, Runnable release) {
        this.address = address;
        this.zeros = zeros;
        claim = Reclaimer.register(this, release);
    }

    static Block allocate(long bytes, boolean zeroed) {
        return allocate(bytes, zeroed, NOTHING);
    }

    static Block allocate(long bytes, boolean zeroed, Runnable afterFreeing) {
        NativeMemory.noteGrowth(bytes);
        return owning(NativeMemory.allocate(bytes, zeroed), bytes, null, afterFreeing);
    }

    /** A block that holds zeros for whoever {@linkplain #enter enters} it. */
    static Block zeroedOnDemand(long bytes) {
        NativeMemory.noteGrowth(bytes);
        long used = NativeMemory.reuse(bytes);
        return used != 0
                ? owning(used, bytes, new PendingZeros(used, bytes), NOTHING)
                : owning(NativeMemory.allocate(bytes, true), bytes, null, NOTHING);
    }

    private static Block owning(long address, long bytes, PendingZeros zeros, Runnable afterFreeing) {
        return new Block(address, zeros, () -> {
            Natives.free(address, bytes);
            afterFreeing.run();
        });
    }

    static Block map(String path, long bytes) {
        long address = Natives.mapFile(path, bytes);
        if (address == 0) {
            throw new ND4JIllegalStateException("Cannot map " + bytes + " bytes of " + path + " into memory");
        }
        return new Block(address, null, () -> Natives.unmapFile(address));
    }

    /** Precedes every access. If it returns true, the memory stays until the caller lets go of this object. */
    boolean enter() {
        if (!shared && creator != Thread.currentThread().getId()) {
            shared = true;
        }
        if (retired) {
            return false;
        }
        if (zeros != null && zeros.arePending()) {
            zeros.write();
            Reference.reachabilityFence(this);
        }
        return true;
    }

    /** The zeros that the block has yet to be given, or null. */
    PendingZeros pendingZeros() {
        return zeros != null && zeros.arePending() ? zeros : null;
    }

    /** Leaves the freeing to the collector, because code that does not call {@link #enter} may use the memory. */
    void share() {
        if (!shared) {
            shared = true;
        }
    }

    /** Refuses further access, and frees the memory if that is safe. */
    void retire() {
        retired = true;
        if (!shared && creator == Thread.currentThread().getId()) {
            claim.release();
        }
    }
}
