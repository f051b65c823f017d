package rs.nd4j.memory;

import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/** Makes the JVM collect garbage, even under {@code -XX:+DisableExplicitGC}. */
final class Collector {
    private static final long HANDOVER_MILLIS = 1_000;

    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private Collector() {}

    /** Returns once the JVM has begun to hand over what it found, or at once if it would not collect. */
    static void run() throws InterruptedException {
        ReferenceQueue<Object> witnessed = new ReferenceQueue<>();
        WeakReference<Object> witness = new WeakReference<>(new Object(), witnessed);
        System.gc();
        boolean refused = witness.get() != null && hasManagement() && Management.areRequestsDisabled();
        if (witness.get() == null || refused && Management.runDiagnosticCommand() && witness.get() == null) {
            witnessed.remove(HANDOVER_MILLIS);
        } else if (refused && !WARNED.getAndSet(true)) {
            LoggerFactory.getLogger(Collector.class)
                    .warn("This JVM refuses all requests for a collection, so the native memory of dropped arrays "
                            + "may pile up. Replace -XX:+DisableExplicitGC with -XX:+ExplicitGCInvokesConcurrent.");
        }
        Reference.reachabilityFence(witness);
    }

    private static boolean hasManagement() {
        return ModuleLayer.boot().findModule("java.management").isPresent();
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
