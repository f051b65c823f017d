package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.Nd4jRust;
import rs.nd4j.ffi.Frame;
import rs.nd4j.inspect.Monitoring;

class FlightRecorderTest {
    private static final String OP = "rs.nd4j.Op";
    private static final String MEMORY = "rs.nd4j.NativeMemory";

    @TempDir
    Path folder;

    @Test
    void aRecordingFromTheCommandLineHasTheFirstOp() throws Exception {
        Path settings = Files.writeString(
                folder.resolve("ops.jfc"),
                "<configuration version='2.0'>"
                        + "<event name='rs.nd4j.Op'><setting name='enabled'>true</setting>"
                        + "<setting name='threshold'>0 ms</setting></event></configuration>");
        Path file = folder.resolve("first.jfr");
        ChildJvm.quick("-XX:StartFlightRecording=filename=" + file + ",settings=" + settings)
                .run(OneProduct.class);
        assertProduct(file);
    }

    @Test
    void aLaterRecordingHasOpsAndMemory() throws Exception {
        Path file = folder.resolve("later.jfr");
        ChildJvm.quick().run(RecordLater.class, file.toString());
        assertProduct(file);
        RecordedEvent memory = events(file, MEMORY).get(0);
        assertTrue(memory.getLong("live") >= RecordLater.HELD_BYTES, memory::toString);
        assertTrue(memory.getLong("peak") >= memory.getLong("live"), memory::toString);
    }

    @Test
    void startUpOnlyAsksWhetherTheRecorderIsInUse() throws Exception {
        List<String> classes =
                ChildJvm.quick("-Xlog:class+load").run(FirstCall.class).lines().collect(Collectors.toList());
        assertTrue(classes.stream().anyMatch(line -> line.contains(" rs.nd4j.inspect.Monitoring ")));
        assertEquals(
                List.of(),
                classes.stream()
                        .takeWhile(line -> !line.contains(FirstCall.STARTED))
                        .filter(line -> !line.contains(" jdk.jfr.FlightRecorder "))
                        .filter(line ->
                                line.matches(".* (jdk\\.jfr|javax\\.management|rs\\.nd4j\\.inspect\\.FlightEvents).*"))
                        .collect(Collectors.toList()));
    }

    @Test
    void callsAllocateOnlyWhileARecordingRuns() throws Exception {
        ChildJvm.quick().run(CountAllocation.class);
    }

    @Test
    void opsRunWithoutTheModulesOfTheRecorderAndJmx() throws Exception {
        ChildJvm.quick("--limit-modules=jdk.unsupported,java.logging,java.sql").run(WithoutModules.class);
    }

    private static void assertProduct(Path file) throws IOException {
        List<RecordedEvent> products = events(file, OP);
        products.removeIf(event -> !event.getString("op").equals("matmul"));
        assertEquals(1, products.size());
        RecordedEvent product = products.get(0);
        assertEquals("FLOAT[2,3] FLOAT[3,4]", product.getString("inputs"));
        assertTrue(product.getString("outputs").startsWith("FLOAT[2,4]"), product::toString);
        assertFalse(product.getBoolean("plan"));
        assertTrue(product.getDuration().toNanos() > 0);
    }

    private static List<RecordedEvent> events(Path file, String name) throws IOException {
        List<RecordedEvent> events = new ArrayList<>(RecordingFile.readAllEvents(file));
        events.removeIf(event -> !event.getEventType().getName().equals(name));
        return events;
    }

    static final class OneProduct {
        public static void main(String[] args) {
            assertEquals(3, Nd4j.ones(2, 3).mmul(Nd4j.ones(3, 4)).getFloat(1, 3));
        }
    }

    static final class RecordLater {
        static final int HELD_BYTES = 1 << 22;

        public static void main(String[] args) throws Exception {
            INDArray held = Nd4j.ones(HELD_BYTES / Float.BYTES);
            Await.endOfMonitoringThread();
            assertFalse(FlightRecorder.isInitialized());
            try (Recording recording = new Recording()) {
                recording.enable(OP).withoutThreshold();
                recording.enable(MEMORY).with("period", "beginChunk");
                recording.start();
                OneProduct.main(args);
                recording.dump(Path.of(args[0]));
            }
            held.close();
        }
    }

    static final class FirstCall {
        static final String STARTED = "The first call has begun";

        public static void main(String[] args) {
            Monitoring.prepare();
            Frame.begin();
            System.out.println(STARTED);
        }
    }

    static final class CountAllocation {
        private static final int CALLS = 10_000;

        public static void main(String[] args) {
            INDArray array = Nd4j.ones(4);
            Nd4jRust.startMonitoring();
            assertEquals(0, bytesPerCall(array));
            try (Recording recording = new Recording()) {
                recording.start();
                assertTrue(bytesPerCall(array) > 0);
            }
            assertEquals(0, bytesPerCall(array));
        }

        private static long bytesPerCall(INDArray array) {
            ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
            long thread = Thread.currentThread().getId();
            long bytes = 0;
            // The first round links and compiles.
            for (int round = 0; round < 2; round++) {
                long before = threads.getThreadAllocatedBytes(thread);
                for (int call = 0; call < CALLS; call++) {
                    array.muli(array);
                }
                bytes = threads.getThreadAllocatedBytes(thread) - before;
            }
            return bytes / CALLS;
        }
    }

    static final class WithoutModules {
        public static void main(String[] args) throws Exception {
            Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
                failure.printStackTrace();
                System.exit(1);
            });
            assertFalse(ModuleLayer.boot().findModule("jdk.jfr").isPresent());
            assertFalse(ModuleLayer.boot().findModule("java.management").isPresent());
            OneProduct.main(args);
            Nd4jRust.startMonitoring();
            Await.endOfMonitoringThread();
            OneProduct.main(args);
        }
    }
}
