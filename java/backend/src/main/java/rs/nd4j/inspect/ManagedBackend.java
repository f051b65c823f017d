package rs.nd4j.inspect;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;
import rs.nd4j.compat.Undeployment;
import rs.nd4j.ffi.Natives;
import rs.nd4j.memory.NativeMemory;

/** The MXBean. Each class loader has a library, and so a bean, of its own. */
final class ManagedBackend implements BackendMXBean {
    private static final String NAME = "rs.nd4j:type=Backend";

    private static boolean registered;

    private ManagedBackend() {}

    static synchronized void register() {
        for (int copy = 1; !registered; copy++) {
            registered = registerAs(copy == 1 ? NAME : NAME + ",copy=" + copy);
        }
    }

    private static boolean registerAs(String name) {
        try {
            ManagementFactory.getPlatformMBeanServer().registerMBean(new ManagedBackend(), new ObjectName(name));
            Undeployment.whenClosed(() -> unregister(name));
            return true;
        } catch (InstanceAlreadyExistsException taken) {
            return false;
        } catch (JMException refused) {
            throw new IllegalStateException("Cannot register " + name, refused);
        }
    }

    private static void unregister(String name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(name));
        } catch (JMException gone) {
            // The server has done so itself.
        }
    }

    @Override
    public long getLiveBytes() {
        return NativeMemory.liveBytes();
    }

    @Override
    public long getPeakBytes() {
        return NativeMemory.peakBytes();
    }

    @Override
    public long getCachedBytes() {
        return NativeMemory.cachedBytes();
    }

    @Override
    public int getThreads() {
        return Natives.threads();
    }

    @Override
    public void setThreads(int threads) {
        Natives.requestThreads(threads);
    }
}
