package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.indices;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.newAxis;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;

/** Which elements an index reaches. No size here equals its array's rank, which nd4j-api adds to negative indexes. */
class IndexingTest {
    /** The rows 7 to 10, 13 to 16 and 19 to 22, with gaps between them. */
    private final INDArray view = sequence(4, 6).get(interval(1, 4), interval(1, 5));

    @Test
    void negativeIndexesReadFromTheEnd() {
        assertEquals(16, view.getDouble(1, -1));
        assertEquals(19, view.getFloat(-1, -4));
        assertEquals(15, view.getInt(-2, -2));
        assertEquals(10, view.getLong(-3, 3));
        assertEquals(22, view.getNumber(-1, -1).intValue());
        assertEquals(21, view.getDouble(-2));
        assertEquals(16, view.dup('f').getLong(-2));
        assertEquals(16, view.getRow(1, true).getInt(-1));
        assertArray(view.getScalar(-1, -2), "FLOAT[]", 21);
        assertArray(view.getScalar(-2), "FLOAT[]", 21);
        assertArray(view.getRow(0).get(Nd4j.createFromArray(-1, 0)), "FLOAT[2]", 10, 7);
        assertEquals(16, Nd4j.getCompressor().compress(view.dup(), "GZIP").getDouble(1, -1));
    }

    @Test
    void negativeIndexesWriteFromTheEnd() {
        List<UnaryOperator<INDArray>> writes = List.of(
                x -> x.putScalar(-2, 1),
                x -> x.putScalar(new int[] {-2}, 1),
                x -> x.putScalar(-1, -2, 1.0),
                x -> x.put(-1, -2, 1),
                x -> x.put(-1, -2, Nd4j.scalar(1f)),
                x -> x.put(-2, Nd4j.scalar(1f)),
                x -> x.reshape(1, 1, 6).putScalar(-1, 0, -2, 1),
                x -> x.reshape(1, 1, 1, 6).putScalar(0, -1, 0, -2, 1),
                x -> x.reshape(1, 2, 1, 1, 3).putScalar(new long[] {0, -1, 0, 0, -2}, 1));
        for (DataType type : List.of(DataType.FLOAT, DataType.INT64, DataType.BOOL)) {
            for (UnaryOperator<INDArray> write : writes) {
                INDArray x = Nd4j.create(type, 2, 3);
                write.apply(x);
                assertArray(x, type + "[2, 3]", 0, 0, 0, 0, 1, 0);
            }
        }
    }

    @Test
    void theCallersIndexesStayAsTheyAre() {
        int[] indexes = {-1, -1};
        view.putScalar(indexes, view.getDouble(indexes));
        assertArrayEquals(new int[] {-1, -1}, indexes);
    }

    @Test
    void indexesOutsideAnAxisAreRefused() {
        List<Executable> calls = List.of(
                () -> view.getDouble(0, -5),
                () -> view.getLong(-13),
                () -> view.putScalar(-4, 0, 1.0),
                () -> view.getRow(0, true).getInt(4),
                () -> view.slice(-4),
                () -> view.get(point(0), point(4)),
                () -> view.get(point(0), point(-5)),
                () -> view.get(all(), interval(-5, 2)),
                () -> view.get(all(), indices(0, 4)));
        for (Executable call : calls) {
            assertRefused(IllegalArgumentException.class, "lies outside", call);
        }
    }

    @Test
    void anAxisOfSizeOneIgnoresItsIndexWhereNd4jApiDoes() {
        INDArray row = Nd4j.zeros(1, 1, 3).putScalar(1, 0, 2, 7.0).putScalar(5, 9, 0, 4.0);
        assertArray(row, "FLOAT[1, 1, 3]", 4, 0, 7);
        assertEquals(7, row.getDouble(1, 0, 2));
        assertArray(view.getRow(2, true).getScalar(1, 3), "FLOAT[]", 22);
        assertThrows(IllegalArgumentException.class, () -> row.getDouble(2, 0, 2));
        assertThrows(IllegalArgumentException.class, () -> row.putScalar(1, 0, 3, 7.0));
        assertThrows(IllegalArgumentException.class, () -> sequence(1, 3).putScalar(1, 0, 7.0));
    }

    @Test
    void booleansTakeOnlyZeroAndOne() {
        assertRefused(
                IllegalArgumentException.class,
                "0 and 1",
                () -> Nd4j.create(DataType.BOOL, 3).putScalar(-1, 2));
    }

    @Test
    void getNumberReadsEveryType() {
        for (DataType type : List.of(DataType.BFLOAT16, DataType.UINT16, DataType.UINT32, DataType.UINT64)) {
            assertEquals(14, view.castTo(type).getNumber(1, 1).intValue());
        }
    }

    @Test
    void slicesAndIntervalsCountFromTheEnd() {
        assertArray(view.slice(-1), "FLOAT[4]", 19, 20, 21, 22);
        assertArray(view.slice(-1, 1), "FLOAT[3]", 10, 16, 22);
        assertArray(sequence(6).get(interval(-2, 6)), "FLOAT[2]", 4, 5);
        assertArray(sequence(6).get(interval(-3, -1)), "FLOAT[2]", 3, 4);
        assertArray(sequence(6).get(interval(-3, -1, true)), "FLOAT[3]", 3, 4, 5);
        assertArray(sequence(6).get(interval(0, 2, -2)), "FLOAT[2]", 0, 2);
        assertArray(sequence(6).get(interval(5, 2, -3)), "FLOAT[0]");
        assertArray(sequence(6).get(interval(4, -1)), "FLOAT[2]", 4, 5);
    }

    @Test
    void listsAndNewAxesWorkOnViews() {
        assertArray(view.get(indices(2, -3), indices(3, 0)), "FLOAT[2, 2]", 22, 19, 10, 7);
        assertArray(view.get(point(2), newAxis(), indices(1, 1)), "FLOAT[1, 2]", 20, 20);
        assertArray(view.get(point(2), interval(0, 2), newAxis()), "FLOAT[2, 1]", 19, 20);
        assertEquals("b", Nd4j.create("a", "b").get(indices(1)).getString(0));
    }

    @Test
    void aNumberIsPutAtListedPositions() {
        INDArray x = sequence(3, 3).put(new INDArrayIndex[] {indices(0, 2), indices(2, 1)}, 9);
        assertArray(x, "FLOAT[3, 3]", 0, 9, 9, 3, 4, 5, 6, 9, 9);
        assertArray(Nd4j.create(DataType.BOOL, 2).put(new INDArrayIndex[] {point(1)}, 1), "BOOL[2]", 0, 1);
    }

    @Test
    void shuffleMakesTheSwapsThatNd4jApiDraws() {
        for (int rows : new int[] {2, 3, 10, 1001}) {
            Random theirs = new Random(rows);
            float[] expected = sequence(rows).toFloatVector();
            int[] partners = ArrayUtil.buildInterleavedVector(theirs, rows);
            for (int i = 0; i < rows; i++) {
                if (partners[i] >= 0) {
                    float value = expected[i];
                    expected[i] = expected[partners[i]];
                    expected[partners[i]] = value;
                }
            }
            Random ours = new Random(rows);
            INDArray column = sequence(rows, 1);
            Nd4j.shuffle(column, ours, 1);
            assertClose(Nd4j.createFromArray(expected).reshape(rows, 1), column);
            assertEquals(theirs.nextLong(), ours.nextLong());
        }
    }
}
