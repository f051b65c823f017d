package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Copies of whole buffers that are too long to stay in Java. */
class CopiesTest {
    @ParameterizedTest
    @ValueSource(strings = {"BOOL", "BYTE", "HALF", "FLOAT", "LONG"})
    void aPermutedArrayLeavesItsWorkspaceWithItsValuesAndStrides(DataType type) {
        INDArray pixels =
                Nd4j.rand(4, 40, 50, 24).subi(0.5).muli(4).castTo(DataType.INT8).castTo(type);
        INDArray expected = pixels.permute(0, 3, 1, 2);
        try (MemoryWorkspace outer = open("CopiesTest.outer")) {
            List<INDArray> copies = new ArrayList<>();
            try (MemoryWorkspace inner = open("CopiesTest.inner")) {
                INDArray images = pixels.dup().permute(0, 3, 1, 2);
                assertEquals(inner, images.data().getParentWorkspace());
                copies.addAll(List.of(images.detach(), images.leverageTo(outer.getId()), images.leverage()));
                assertEquals(expected, images.dup());
                images.assign(0);
            }
            assertFalse(copies.get(0).isAttached());
            for (INDArray copy : copies) {
                assertArrayEquals(expected.stride(), copy.stride());
                assertEquals(expected, copy);
            }
        }
    }

    @Test
    void theRangesOfACopyMayOverlap() {
        int length = 300_000;
        DataBuffer whole = Expect.sequence(length + 1).data();
        Nd4j.getMemoryManager().memcpy(Nd4j.createBuffer(whole, 1, length), Nd4j.createBuffer(whole, 0, length));
        assertArrayEquals(Expect.sequence(length).toDoubleVector(), whole.getDoublesAt(1, length));
    }

    @Test
    void copiesShowInTheTableOfOps() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=shapes").run(Detaching.class);
        assertTrue(table.contains("copy_buffer FLOAT[6000] -> FLOAT[6000]"), table);
    }

    private static MemoryWorkspace open(String name) {
        return Nd4j.getWorkspaceManager().getAndActivateWorkspace(name);
    }

    static final class Detaching {
        public static void main(String[] args) {
            MemoryWorkspace workspace = open("CopiesTest.child");
            Nd4j.ones(DataType.FLOAT, 60, 100).detach();
            workspace.close();
        }
    }
}
