package rs.nd4j.memory;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.concurrent.TimeUnit;
import rs.nd4j.compat.Undeployment;
import rs.nd4j.ffi.Natives;

/**
 * Releases native resources whose owners were collected. Unlike with {@link java.lang.ref.Cleaner}, allocating threads
 * share the work, so they cannot outrun it and they reuse a block as soon as it is known to be free.
 */
final class Reclaimer {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

    /** The head of a circular list that keeps pending claims reachable, and the lock that guards it. */
    private static final Claim PENDING = new Claim(null, null);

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
        try {
            Collector.run();
            // Another thread of the JVM hands the garbage over: wait until it stops.
            for (Reference<?> claim = COLLECTED.remove(1); claim != null; claim = COLLECTED.remove(1)) {
                ((Claim) claim).release();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static void serve() {
        try {
            while (!Undeployment.check()) {
                drainForOnePeriod();
                try {
                    NativeMemory.endPeriod();
                } catch (OutOfMemoryError heapIsFull) {
                    // That is for the program's own threads to report, and the next period may find room.
                }
            }
            Natives.rest();
        } catch (InterruptedException shuttingDown) {
            // Allocating threads go on draining the queue.
            Thread.currentThread().interrupt();
        } catch (NoClassDefFoundError loaderClosed) {
            // The application that loaded us is gone.
        }
    }

    private static void drainForOnePeriod() throws InterruptedException {
        long end = System.nanoTime() + PERIOD_NANOS;
        for (long left = PERIOD_NANOS; left > 0; left = end - System.nanoTime()) {
            Claim claim = (Claim) COLLECTED.remove(TimeUnit.NANOSECONDS.toMillis(left) + 1);
            if (claim != null) {
                claim.release();
            }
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
