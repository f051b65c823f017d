package rs.nd4j;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.ffi.Natives;
import rs.nd4j.ffi.TrialProduct;
import rs.nd4j.layers.Helpers;
import rs.nd4j.memory.NativeMemory;

/** Describes the machine and the class path, and tests that nd4j-rust works on them. It needs no other jar. */
public final class Doctor {
    private static final String INDENT = " ".repeat(19);

    private boolean failed;

    private Doctor() {}

    /** Prints the report, and exits with status 1 if a test failed. Conflicts alone are only reported. */
    public static void main(String[] args) {
        Doctor doctor = new Doctor();
        describeMachine();
        describeJars();
        doctor.test();
        System.exit(doctor.failed ? 1 : 0);
    }

    private static void describeMachine() {
        print("nd4j-rust", Objects.toString(Doctor.class.getPackage().getImplementationVersion(), "unknown version"));
        print("Platform", properties("os.name", "os.version", "os.arch"));
        print("Java", properties("java.version", "java.vendor", "java.vm.name"));
        print("Processors", Runtime.getRuntime().availableProcessors());
        if (ModuleLayer.boot().findModule("jdk.management").isPresent()) {
            print("Memory", mebibytes(Machine.memory()));
        }
        print("Heap limit", mebibytes(Runtime.getRuntime().maxMemory()));
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("rs.nd4j.") || name.startsWith("org.bytedeco."))
                .sorted()
                .forEach(name -> print("Setting", "-D" + name + "=" + System.getProperty(name)));
        System.getenv().keySet().stream()
                .filter(name -> name.startsWith("ND4J_RUST_")
                        || name.startsWith("BACKEND_PRIORITY_")
                        || name.equals("OMP_NUM_THREADS"))
                .sorted()
                .forEach(name -> print("Setting", name + "=" + System.getenv(name)));
    }

    private static void describeJars() {
        Jars.ONE_RELEASE.forEach(Doctor::printVersions);
        printVersions(Jars.JAVACPP);
        List<String> conflicts = Jars.conflicts();
        print("Conflicts", conflicts.isEmpty() ? "none" : String.join("\n", conflicts));
    }

    private static void describeLibrary() {
        print("Library version", Natives.version());
        print("CPU level", Natives.cpuLevel());
        print("Threads", Natives.threads());
        print("Garbage limit", mebibytes(NativeMemory.limit()));
    }

    private void test() {
        if (!passes("Loading test", Doctor::describeLibrary)) {
            return;
        }
        passes("Kernel test", TrialProduct::run);
        if (Jars.hasNd4j()) {
            if (passes("ND4J test", Nd4jTrial::run)) {
                print(
                        "Layer helpers",
                        Helpers.whyOff().map(reason -> "off, as " + reason).orElse("on"));
            }
        } else {
            print(
                    "ND4J test",
                    "skipped, as nd4j-api is not on the class path. To test an application, run\n"
                            + "java -cp <its class path> " + Doctor.class.getName());
        }
    }

    private boolean passes(String name, Runnable test) {
        try {
            test.run();
            print(name, "ok");
            return true;
        } catch (RuntimeException | LinkageError | ServiceConfigurationError failure) {
            StringBuilder reasons = new StringBuilder("FAILED");
            for (Throwable reason = failure; reason != null; reason = reason.getCause()) {
                reasons.append('\n').append(reason);
            }
            print(name, reasons);
            failed = true;
            return false;
        }
    }

    private static void printVersions(String artifact) {
        List<String> versions = Jars.versions(artifact);
        print(
                artifact.substring(artifact.indexOf('/') + 1),
                versions.isEmpty() ? "not found" : String.join(", ", versions));
    }

    private static String properties(String... names) {
        return Stream.of(names).map(System::getProperty).collect(Collectors.joining(", "));
    }

    private static String mebibytes(long bytes) {
        return (bytes >> 20) + " MiB";
    }

    private static void print(String label, Object value) {
        String text = value.toString().replace("\n", System.lineSeparator() + INDENT);
        System.out.println(label + INDENT.substring(label.length()) + text);
    }

    /** A class of its own, as the runtime may lack its module. */
    private static final class Machine {
        /** The container's limit, if there is one. */
        static long memory() {
            return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getTotalPhysicalMemorySize();
        }
    }

    /** A class of its own, as the class path may lack ND4J. */
    private static final class Nd4jTrial {
        static void run() {
            INDArray matrix = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});
            if (!(Nd4j.getBackend() instanceof RustBackend)) {
                throw new IllegalStateException(
                        "ND4J chose " + Nd4j.getBackend().getClass().getName());
            }
            double[] sums = matrix.mmul(matrix.transpose()).addi(1).sum(0).toDoubleVector();
            if (!Arrays.equals(sums, new double[] {18, 38})) {
                throw new IllegalStateException("Expected [18.0, 38.0], got " + Arrays.toString(sums));
            }
        }
    }
}
