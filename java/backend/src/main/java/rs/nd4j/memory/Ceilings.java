package rs.nd4j.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import org.bytedeco.javacpp.Pointer;

/** The sizes that the process's resident memory has to stay below. */
final class Ceilings {
    private static final long NONE = Long.MAX_VALUE;

    /** JavaCPP's default for {@code maxphysicalbytes}, and the machine that the JVM's default heap implies. */
    private static final long FOUR_HEAPS = 4 * Math.min(Runtime.getRuntime().maxMemory(), NONE / 4);

    /** Costs nothing, where {@link #measure} loads JMX and perhaps JavaCPP's library. */
    static final Ceilings GUESSED = new Ceilings(NONE, FOUR_HEAPS);

    private final long machine;

    /** Above this, every allocation of JavaCPP fails, and with it the loading of images and much else. */
    private final long javaCpp;

    private Ceilings(long machine, long javaCpp) {
        this.machine = machine;
        this.javaCpp = javaCpp;
    }

    static Ceilings measure() {
        long javaCpp = isSet("maxBytes") || isSet("maxPhysicalBytes") ? Pointer.maxPhysicalBytes() : FOUR_HEAPS;
        return new Ceilings(machineBytes(), javaCpp > 0 ? javaCpp : NONE);
    }

    /** JavaCPP's {@code maxbytes}, or 0 if that is not set. */
    static long configuredMaxBytes() {
        return isSet("maxBytes") ? Pointer.maxBytes() : 0;
    }

    /** A program whose arrays alone pass JavaCPP's ceiling does without JavaCPP, and gains nothing from that one. */
    long lowest(long arraysInUse) {
        return arraysInUse < javaCpp ? Math.min(machine, javaCpp) : machine;
    }

    private static boolean isSet(String setting) {
        String name = "org.bytedeco.javacpp.".concat(setting);
        return System.getProperty(name) != null || System.getProperty(name.toLowerCase(Locale.ROOT)) != null;
    }

    private static long machineBytes() {
        try {
            return Management.machineBytes();
        } catch (LinkageError | RuntimeException | InternalError unavailable) {
            // The runtime lacks jdk.management, or is one of those that fail on control groups they do not expect.
            return FOUR_HEAPS;
        }
    }

    /** A class of its own, as the runtime may lack its module. */
    private static final class Management {
        /** The machine's memory, the container's limit or {@code -XX:MaxRAM}, whichever is least. */
        static long machineBytes() {
            long physical = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getTotalPhysicalMemorySize();
            return Math.min(physical > 0 ? physical : NONE, maxRam());
        }

        private static long maxRam() {
            try {
                HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
                VMOption option = jvm == null ? null : jvm.getVMOption("MaxRAM");
                boolean given = option != null && option.getOrigin() != VMOption.Origin.DEFAULT;
                long bytes = given ? Long.parseLong(option.getValue()) : 0;
                return bytes > 0 ? bytes : NONE;
            } catch (IllegalArgumentException noSuchOption) {
                return NONE;
            }
        }
    }
}
