package rs.nd4j.memory;

import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Releases native resources whose owners were collected. Unlike with {@link java.lang.ref.Cleaner}, allocating threads
 * share the work, so they cannot outrun it and they reuse a block as soon as it is known to be free.
 */
final class Reclaimer {
    private static final long IDLE_MILLIS = 10_000;
    private static final long HANDOVER_MILLIS = 1_000;
    private static final int BALLAST_BYTES = 64 << 10;
    private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

    /** The head of a circular list that keeps pending claims reachable, and the lock that guards it. */
    private static final Claim PENDING = new Claim(null, null);

    /** Never read: it keeps the compiler from leaving out the allocations. */
    private static volatile byte[] ballast;

    static {
        Thread thread = new Thread(null, Reclaimer::serve, "nd4j-rust reclaimer", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
    }

    private Reclaimer() {}

    /** Runs the action once the owner is collected. The action must not refer to the owner. */
    static Claim register(Object owner, Runnable action) {
        Claim claim = new Claim(owner, action);
        synchronized (PENDING) {
            claim.previous = PENDING;
            claim.next = PENDING.next;
            PENDING.next.previous = claim;
            PENDING.next = claim;
        }
        return claim;
    }

    /** Keeps one object reachable for as long as another is. */
    static void keepAlive(Object kept, Object holder) {
        register(holder, () -> Reference.reachabilityFence(kept));
    }

    static void drain() {
        for (Reference<?> claim = COLLECTED.poll(); claim != null; claim = COLLECTED.poll()) {
            ((Claim) claim).release();
        }
    }

    /** Requests a collection, and releases what it finds. */
    static void collect() {
        ReferenceQueue<Object> witnessed = new ReferenceQueue<>();
        WeakReference<Object> witness = new WeakReference<>(new Object(), witnessed);
        System.gc();
        if (witness.get() != null && areRequestsDisabled()) {
            fillHeapUntilCleared(witness);
        }
        if (witness.get() != null) {
            return;
        }
        try {
            // Another thread of the JVM hands the garbage over: wait until it has begun, and then until it stops.
            witnessed.remove(HANDOVER_MILLIS);
            Reference.reachabilityFence(witness);
            for (Reference<?> claim = COLLECTED.remove(1); claim != null; claim = COLLECTED.remove(1)) {
                ((Claim) claim).release();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static boolean areRequestsDisabled() {
        return ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-XX:+DisableExplicitGC");
    }

    /** Brings the next ordinary collection forward. It finds the arrays that died young, without a full pause. */
    private static void fillHeapUntilCleared(Reference<?> witness) {
        long most = Runtime.getRuntime().maxMemory();
        for (long filled = 0; filled < most && witness.get() != null; filled += BALLAST_BYTES) {
            ballast = new byte[BALLAST_BYTES];
        }
        ballast = null;
    }

    private static void serve() {
        try {
            while (true) {
                Claim claim = (Claim) COLLECTED.remove(IDLE_MILLIS);
                if (claim == null) {
                    NativeMemory.releaseCacheIfIdle();
                } else {
                    claim.release();
                }
            }
        } catch (InterruptedException shuttingDown) {
            // Allocating threads go on draining the queue.
            Thread.currentThread().interrupt();
        }
    }

    /** A resource that is yet to be released. */
    static final class Claim extends PhantomReference<Object> {
        private final Runnable action;
        private Claim previous = this;
        private Claim next = this;

        private Claim(Object owner, Runnable action) {
            super(owner, COLLECTED);
            this.action = action;
        }

        /** Runs the action now, unless it has run. */
        void release() {
            synchronized (PENDING) {
                if (next == this) {
                    return;
                }
                previous.next = next;
                next.previous = previous;
                previous = this;
                next = this;
            }
            clear();
            action.run();
        }
    }
}
