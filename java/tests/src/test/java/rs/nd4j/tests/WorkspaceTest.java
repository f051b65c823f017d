package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.AllocationPolicy;
import org.nd4j.linalg.api.memory.enums.LearningPolicy;
import org.nd4j.linalg.api.memory.enums.LocationPolicy;
import org.nd4j.linalg.api.memory.enums.ResetPolicy;
import org.nd4j.linalg.api.memory.enums.SpillPolicy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.ProfilerConfig;
import org.nd4j.linalg.workspace.ND4JWorkspaceException;

/** Workspaces: their policies, and arrays that outlive them. */
@SuppressWarnings("try") // A scope is often opened only for its effect.
class WorkspaceTest {
    private static final WorkspaceConfiguration LEARNING = WorkspaceConfiguration.builder()
            .policyLearning(LearningPolicy.FIRST_LOOP)
            .policyAllocation(AllocationPolicy.STRICT)
            .policySpill(SpillPolicy.REALLOCATE)
            .build();

    @AfterEach
    void destroyWorkspaces() {
        Nd4j.getMemoryManager().setCurrentWorkspace(null);
        Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
    }

    @Test
    void allocatesInStepsOf32BytesAndZeroesReusedMemory() {
        for (int cycle = 0; cycle < 2; cycle++) {
            try (Nd4jWorkspace workspace = open(fixed(1024).build(), "steps")) {
                INDArray array = Nd4j.create(DataType.FLOAT, 9);
                assertTrue(array.isAttached());
                assertEquals(64, workspace.getPrimaryOffset());
                assertArrayEquals(new float[9], array.data().asFloat());
                array.assign(1);
            }
        }
    }

    @Test
    void learnsItsSizeFromTheFirstCycle() {
        for (int cycle = 0; cycle < 3; cycle++) {
            try (Nd4jWorkspace workspace = open(LEARNING, "learning")) {
                assertEquals(2, Nd4j.create(DataType.DOUBLE, 100).addi(2).getDouble(99));
                assertEquals(cycle == 0 ? 800 : 0, workspace.getSpilledSize());
                assertEquals(cycle == 0 ? 0 : 800, workspace.getCurrentSize());
            }
        }
    }

    @Test
    void failsWhenFullIfToldTo() {
        try (Nd4jWorkspace workspace =
                open(fixed(64).policySpill(SpillPolicy.FAIL).build(), "full")) {
            assertRefused(ND4JIllegalStateException.class, "full", () -> Nd4j.create(DataType.FLOAT, 17));
        }
    }

    @Test
    void doesNotLearnASizeThatCouldNotBeAllocated() {
        try (Nd4jWorkspace workspace = open(LEARNING, "huge")) {
            assertThrows(OutOfMemoryError.class, () -> Nd4j.create(DataType.FLOAT, 1L << 56));
            Nd4j.create(DataType.FLOAT, 8);
        }
        assertEquals(
                32,
                Nd4j.getWorkspaceManager().getWorkspaceForCurrentThread("huge").getCurrentSize());
    }

    @Test
    void anArrayThatOutlivesItsScopeIsRefused() {
        // The first array is a spill, and the second lies in the workspace's block.
        for (int cycle = 0; cycle < 2; cycle++) {
            INDArray leaked;
            try (Nd4jWorkspace workspace = open(LEARNING, "leaky")) {
                leaked = sequence(2, 3);
            }
            assertRefused(ND4JIllegalStateException.class, "leaked", () -> leaked.getDouble(0));
            assertRefused(
                    ND4JIllegalStateException.class,
                    "leaked",
                    () -> leaked.getRow(1).addi(1));
            assertThrows(ND4JWorkspaceException.class, leaked::dup);
            try (Nd4jWorkspace workspace = open(LEARNING, "leaky")) {
                assertRefused(ND4JIllegalStateException.class, "outdated", () -> leaked.addi(leaked));
            }
        }
    }

    @Test
    void freedMemoryIsRefusedEvenWithoutScopeChecks() {
        INDArray leaked;
        try (Nd4jWorkspace workspace = open(LEARNING, "unchecked")) {
            leaked = sequence(1000);
        }
        Nd4j.getExecutioner()
                .setProfilingConfig(
                        ProfilerConfig.builder().checkWorkspaces(false).build());
        try {
            assertRefused(ND4JIllegalStateException.class, "outlived", leaked::sumNumber);
        } finally {
            Nd4j.getExecutioner().setProfilingConfig(ProfilerConfig.builder().build());
        }
    }

    @Test
    void detachAndLeverageCarryValuesOut() {
        INDArray detached;
        try (Nd4jWorkspace outer = open(LEARNING, "outer")) {
            INDArray leveraged;
            try (Nd4jWorkspace inner = open(LEARNING, "inner")) {
                leveraged = Nd4j.createFromArray(1.5, 2.5, 3.5).leverage();
                detached = sequence(2, 2).getColumn(1).detach();
            }
            assertSame(outer, leveraged.data().getParentWorkspace());
            assertArray(leveraged, "DOUBLE[3]", 1.5, 2.5, 3.5);
        }
        assertFalse(detached.isAttached());
        assertArray(detached, "FLOAT[2]", 1, 3);
    }

    @Test
    void aCircularWorkspaceWrapsAroundAndItsArraysStayReadable() {
        WorkspaceConfiguration circular =
                fixed(96).policyReset(ResetPolicy.ENDOFBUFFER_REACHED).build();
        List<INDArray> arrays = new ArrayList<>();
        for (int cycle = 0; cycle < 4; cycle++) {
            try (Nd4jWorkspace workspace = open(circular, "circular")) {
                arrays.add(Nd4j.createFromArray(new int[] {cycle}));
            }
        }
        Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
        assertArrayEquals(
                new int[] {3, 1, 2, 3},
                arrays.stream().mapToInt(array -> array.getInt(0)).toArray());
    }

    @Test
    void aMappedWorkspaceWritesToItsFile(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("workspace");
        WorkspaceConfiguration mapped = fixed(4096)
                .policyLocation(LocationPolicy.MMAP)
                .tempFilePath(file.toString())
                .build();
        try (Nd4jWorkspace workspace = open(mapped, "mapped")) {
            Nd4j.create(DataType.INT8, 3).assign(7);
        }
        Nd4j.getWorkspaceManager().destroyAllWorkspacesForCurrentThread();
        assertArrayEquals(new byte[] {7, 7, 7, 0}, Arrays.copyOf(Files.readAllBytes(file), 4));
    }

    @Test
    void emptyArraysAndStringsStayOutside() {
        try (Nd4jWorkspace workspace = open(LEARNING, "odd")) {
            assertArray(Nd4j.create(DataType.FLOAT, 0, 3), "FLOAT[0, 3]");
            assertFalse(Nd4j.create(DataType.UTF8, 2).isAttached());
        }
    }

    private static WorkspaceConfiguration.WorkspaceConfigurationBuilder fixed(long bytes) {
        return WorkspaceConfiguration.builder()
                .initialSize(bytes)
                .policyLearning(LearningPolicy.NONE)
                .policyAllocation(AllocationPolicy.STRICT);
    }

    private static Nd4jWorkspace open(WorkspaceConfiguration configuration, String id) {
        return (Nd4jWorkspace) Nd4j.getWorkspaceManager().getAndActivateWorkspace(configuration, id);
    }
}
