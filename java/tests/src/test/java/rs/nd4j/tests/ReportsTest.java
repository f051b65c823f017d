package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.nio.file.Files;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.deeplearning4j.util.CrashReportingUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.factory.Environment;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.nativeblas.NativeOps;
import org.nd4j.nativeblas.NativeOpsHolder;
import org.nd4j.systeminfo.SystemInfo;

/** The reports of ND4J and DL4J, which ask libnd4j's C interface about devices. */
class ReportsTest {
    private static final String[] MEMORY_SECTIONS = {
        "nd4j-rust", "Memory Configuration", "Workspace Information", "Layer Parameter Breakdown"
    };

    @Test
    void memoryInfoDescribesTheBackendAndTheNetwork() {
        MultiLayerNetwork network = network(3);
        assertMentions(network.memoryInfo(8, InputType.feedForward(1)), MEMORY_SECTIONS);
        assertMentions(network.toComputationGraph().memoryInfo(8, InputType.feedForward(1)), MEMORY_SECTIONS);
    }

    @Test
    void runningOutOfMemoryLeavesAReport(@TempDir File folder) throws Exception {
        // The activations would take 2^48 bytes, which is more than a process can address.
        int size = 1 << 23;
        MultiLayerNetwork network = network(size);
        CrashReportingUtil.crashDumpOutputDirectory(folder);
        try {
            assertThrows(OutOfMemoryError.class, () -> network.feedForward(Nd4j.create(DataType.FLOAT, size, 1)));
        } finally {
            CrashReportingUtil.crashDumpOutputDirectory(null);
        }
        File[] reports = folder.listFiles();
        assertEquals(1, reports.length);
        String report = Files.readString(reports[0].toPath());
        assertMentions(report, MEMORY_SECTIONS);
        assertMentions(report, "Cannot allocate");
        assertEquals(0.5, network.output(Nd4j.create(DataType.FLOAT, 1, 1)).getDouble(0));
    }

    @Test
    void systemInfoDescribesTheBackend() {
        assertMentions(SystemInfo.getSystemInfo(), "RustBackend", "Blas vendor: [nd4j-rust]", "Memory Settings");
    }

    @Test
    void theSettingsOfLibnd4jAreAccepted() {
        NativeOps ops = NativeOpsHolder.getInstance().getDeviceNativeOps();
        Environment environment = Nd4j.getEnvironment();
        int elements = environment.elementwiseThreshold();
        int subArrays = environment.tadThreshold();
        try {
            ops.setElementThreshold(16384);
            ops.setElementThreshold(0);
            ops.setTADThreshold(64);
            ops.setOmpMinThreads(1);
            ops.setGridLimit(128);
            ops.enableP2P(true);
            assertEquals(16384, environment.elementwiseThreshold());
            assertEquals(64, environment.tadThreshold());
            assertEquals(0, ops.setDevice(0));
            assertTrue(ops.isMinimalRequirementsMet());
        } finally {
            environment.setElementwiseThreshold(elements);
            environment.setTadThreshold(subArrays);
        }
    }

    private static MultiLayerNetwork network(int outputs) {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .weightInit(WeightInit.ZERO)
                .list(new DenseLayer.Builder().nIn(1).nOut(outputs).build())
                .build());
        network.init();
        return network;
    }

    private static void assertMentions(String report, String... phrases) {
        for (String phrase : phrases) {
            assertTrue(report.contains(phrase), () -> "Expected '" + phrase + "' in: " + report);
        }
    }
}
