package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.FoundingOpsTest.assertSameArray;
import static rs.nd4j.tests.FoundingOpsTest.byName;
import static rs.nd4j.tests.FoundingOpsTest.layouts;
import static rs.nd4j.tests.FoundingOpsTest.matrix;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArray;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayConcat;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArraySize;
import org.nd4j.linalg.factory.Nd4j;

/** Tensor lists, run directly on a handle and inside SameDiff. */
class TensorListTest {
    private static final String TYPES = "rs.nd4j.tests.FoundingOpsTest#typesWithBool";
    private static final int COLLECTIONS_AWAITED = 500;

    @ParameterizedTest
    @MethodSource(TYPES)
    void joinsElementsOfDifferentLengths(DataType type) {
        for (INDArray second : layouts(matrix(type, 3, 4, 5, 0, 7, 8))) {
            INDArray list = listOf(matrix(type, 0, 1, 2), Nd4j.create(type, 0, 3), second);

            assertSameArray(Nd4j.scalar(3), byName("size_list", list));
            assertSameArray(second, byName("read_list", list, Nd4j.scalar(2)));
            assertSameArray(matrix(type, 0, 1, 2, 3, 4, 5, 0, 7, 8), byName("tensorarrayconcatv3", list));
        }
    }

    @Test
    void theOpClassesRunDirectly() {
        INDArray list = listOf(matrix(DataType.FLOAT, 1, 2, 3), matrix(DataType.FLOAT, 4, 5, 6, 7, 8, 9));
        TensorArraySize size = new TensorArraySize();
        size.addInputArgument(list);
        TensorArrayConcat concat = new TensorArrayConcat();
        concat.addInputArgument(list);

        assertSameArray(Nd4j.scalar(2), Nd4j.exec(size)[0]);
        assertSameArray(matrix(DataType.FLOAT, 1, 2, 3, 4, 5, 6, 7, 8, 9), Nd4j.exec(concat)[0]);
    }

    @ParameterizedTest
    @MethodSource(TYPES)
    void worksInSameDiff(DataType type) {
        SameDiff graph = SameDiff.create();
        TensorArray list = graph.tensorArray(type);
        SDVariable first = list.write(list.getVar(), 0, graph.constant(matrix(type, 0, 1, 2)));
        SDVariable second = list.write(first, 1, graph.constant(matrix(type, 3, 4, 5, 0, 7, 8)));
        SDVariable size = list.size(list.getVar());
        SDVariable joined = list.concat(second);
        // nd4j-api makes neither op wait for the writes.
        size.addControlDependency(second);
        joined.addControlDependency(second);

        assertSameArray(Nd4j.scalar(2), size.eval());
        assertSameArray(matrix(type, 0, 1, 2, 3, 4, 5, 0, 7, 8), joined.eval());
    }

    @Test
    void aNewListIsEmptyAndItsHandleIsALongScalar() {
        INDArray list = byName("create_list");

        assertEquals(DataType.INT64, list.dataType());
        assertEquals(0, list.rank());
        assertSameArray(Nd4j.scalar(0), byName("size_list", list));
        assertTrue(byName("tensorarrayconcatv3", list).isEmpty());
    }

    @Test
    void aListKeepsItsOwnCopy() {
        INDArray element = matrix(DataType.FLOAT, 1, 2, 3);
        INDArray list = listOf(element);
        element.assign(0);
        byName("read_list", list, Nd4j.scalar(0)).assign(0);

        assertSameArray(matrix(DataType.FLOAT, 1, 2, 3), byName("read_list", list, Nd4j.scalar(0)));
    }

    @Test
    void aListLivesUntilItsLastHandleIsClosed() {
        INDArray created = byName("create_list");
        INDArray written = byName("write_list", created, Nd4j.ones(2), Nd4j.scalar(0));
        INDArray copy = created.dup();

        created.close();
        assertFalse(isStale(copy));
        written.close();
        assertTrue(isStale(copy));
    }

    @Test
    void aDroppedListIsFreed() throws InterruptedException {
        INDArray copy = listOf(Nd4j.ones(2)).dup();

        for (int attempt = 0; attempt < COLLECTIONS_AWAITED && !isStale(copy); attempt++) {
            System.gc();
            Thread.sleep(10);
        }
        assertTrue(isStale(copy));
    }

    @Test
    void anInventedHandleIsRefused() {
        assertTrue(isStale(Nd4j.scalar(-12345L)));
    }

    private static INDArray listOf(INDArray... elements) {
        INDArray list = byName("create_list");
        for (int index = 0; index < elements.length; index++) {
            list = byName("write_list", list, elements[index], Nd4j.scalar(index));
        }
        return list;
    }

    private static boolean isStale(INDArray handle) {
        try {
            byName("size_list", handle);
            return false;
        } catch (RuntimeException e) {
            assertTrue(e.getMessage().contains("size_list"), e.getMessage());
            return true;
        }
    }
}
