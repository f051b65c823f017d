package rs.nd4j.memory;

import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import javax.management.JMException;
import javax.management.ObjectName;

/** Makes the JVM collect garbage, whatever its collector and its flags. */
final class Collector {
    private static final long HANDOVER_MILLIS = 1_000;
    private static final int BALLAST_BYTES = 64 << 10;

    /** Never read: it keeps the compiler from leaving out the allocations. */
    private static volatile byte[] ballast;

    private Collector() {}

    /** Returns once the JVM has begun to hand over what it found, or at once if it would not collect. */
    static void run() throws InterruptedException {
        ReferenceQueue<Object> witnessed = new ReferenceQueue<>();
        WeakReference<Object> witness = new WeakReference<>(new Object(), witnessed);
        System.gc();
        boolean refused = witness.get() != null && hasManagement() && Management.areRequestsDisabled();
        if (witness.get() == null || refused && Management.runDiagnosticCommand() && witness.get() == null) {
            witnessed.remove(HANDOVER_MILLIS);
        } else if (refused) {
            fillHeapUntilCollected(witnessed);
        }
        Reference.reachabilityFence(witness);
    }

    private static boolean hasManagement() {
        return ModuleLayer.boot().findModule("java.management").isPresent();
    }

    /**
     * Brings the next ordinary collection forward, for Shenandoah, which ignores the diagnostic command too. This asks
     * the queue, as asking the witness would keep it alive through a concurrent collection.
     */
    private static void fillHeapUntilCollected(ReferenceQueue<Object> witnessed) {
        long most = 2 * Runtime.getRuntime().maxMemory();
        for (long filled = 0; filled < most && witnessed.poll() == null; filled += BALLAST_BYTES) {
            ballast = new byte[BALLAST_BYTES];
        }
        ballast = null;
    }

    /** A class of its own, as the runtime may lack its module. */
    private static final class Management {
        static boolean areRequestsDisabled() {
            return ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-XX:+DisableExplicitGC");
        }

        /** As {@code jcmd GC.run}, which that flag does not cover. Returns whether the JVM has the command. */
        static boolean runDiagnosticCommand() {
            try {
                ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
                ManagementFactory.getPlatformMBeanServer().invoke(commands, "gcRun", null, null);
                return true;
            } catch (JMException missing) {
                return false;
            }
        }
    }
}
