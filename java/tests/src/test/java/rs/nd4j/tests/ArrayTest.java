package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.sequence;

import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ViewIterator;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.exception.ND4JOpProfilerException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.profiler.ProfilerConfig;

/** The methods that the backend's array overrides. */
class ArrayTest {
    /** A double cannot hold this. */
    private static final long ODD = (1L << 60) + 1;

    @AfterEach
    void stopProfiling() {
        profile(ProfilerConfig.builder());
    }

    /** With the profiler on, every call takes nd4j-api's own route. */
    @Test
    void shortcutsAgreeWithTheInheritedMethods() {
        List<BinaryOperator<INDArray>> calls = List.of(
                INDArray::add,
                INDArray::sub,
                INDArray::mul,
                INDArray::div,
                INDArray::rsub,
                INDArray::rdiv,
                INDArray::subi,
                INDArray::rdivi,
                INDArray::assign,
                (x, y) -> x.add(2),
                (x, y) -> x.sub(0.1),
                (x, y) -> x.muli(2.5),
                (x, y) -> x.div(3),
                (x, y) -> x.rsub(1),
                (x, y) -> x.rdiv(7),
                (x, y) -> x.assign(4),
                (x, y) -> x.addiRowVector(y.getRow(1)),
                (x, y) -> x.rsubRowVector(y.getRow(0, true)),
                (x, y) -> x.diviColumnVector(y.getColumn(2, true)),
                (x, y) -> x.rdivColumnVector(y.getColumn(1, true)),
                (x, y) -> x.subiRowVector(x.getRow(0)),
                (x, y) -> x.muliColumnVector(x.getColumn(0, true)),
                (x, y) -> x.sum(),
                (x, y) -> x.sum(1),
                (x, y) -> x.sum(true, 0),
                (x, y) -> x.mean(-1),
                (x, y) -> x.max(1, 0),
                (x, y) -> x.min(true),
                (x, y) -> x.dup('f'),
                (x, y) -> x.castTo(DataType.FLOAT16),
                (x, y) -> x.isR() ? x.mmul(y.transpose()) : x);
        for (DataType type : List.of(DataType.FLOAT, DataType.DOUBLE, DataType.INT32)) {
            List<Supplier<INDArray>> operands = List.of(
                    () -> sequence(3, 4).add(1).castTo(type),
                    () -> sequence(3, 4).rsub(20).castTo(type).dup('f'),
                    () -> sequence(4, 8).castTo(type).get(interval(1, 4), interval(0, 2, 8)));
            for (Supplier<INDArray> x : operands) {
                for (Supplier<INDArray> y : operands) {
                    for (BinaryOperator<INDArray> call : calls) {
                        profile(ProfilerConfig.builder().checkForNAN(true));
                        INDArray expected = call.apply(x.get(), y.get());
                        stopProfiling();
                        INDArray actual = call.apply(x.get(), y.get());
                        assertClose(expected, actual);
                        assertArrayEquals(expected.shapeInfoJava(), actual.shapeInfoJava());
                    }
                }
            }
        }
    }

    @Test
    void arithmeticInPlaceAgreesWithItsCopyingFormOnLargeArrays() {
        for (DataType type : List.of(DataType.FLOAT, DataType.FLOAT16, DataType.INT16)) {
            Supplier<INDArray> values = () -> sequence(300, 800).fmod(37).castTo(type);
            List<Supplier<INDArray>> layouts = List.of(
                    () -> values.get().get(all(), interval(3, 403)),
                    () -> values.get().get(all(), interval(0, 2, 800)),
                    () -> values.get().get(all(), interval(400, 800)).dup('f'));
            for (Supplier<INDArray> layout : layouts) {
                for (Supplier<INDArray> other : layouts) {
                    assertEquals(layout.get().sub(other.get()), layout.get().subi(other.get()));
                }
                INDArray x = layout.get();
                assertEquals(x.mul(x), x.muli(x));
                assertEquals(x.add(3), x.addi(3));
                assertEquals(x.subRowVector(x.getRow(5).dup()), x.subiRowVector(x.getRow(5)));
            }
        }
    }

    @Test
    void theProfilerSeesArithmetic() {
        INDArray zeros = Nd4j.create(DataType.FLOAT, 3);
        profile(ProfilerConfig.builder().checkForNAN(true));
        assertThrows(ND4JOpProfilerException.class, () -> zeros.div(zeros));
    }

    @Test
    void wrongShapesAndTypesAreRefused() {
        assertThrows(IllegalStateException.class, () -> sequence(2, 3).addi(sequence(3, 2)));
        assertThrows(IllegalStateException.class, () -> sequence(2, 3).addiRowVector(sequence(3, 1)));
        assertThrows(
                IllegalStateException.class, () -> Nd4j.createFromArray(true).add(1));
        assertThrows(ND4JIllegalStateException.class, () -> sequence(2, 3).mmul(sequence(2, 3)));
        assertThrows(ND4JIllegalStateException.class, () -> sequence(2, 3).reshape(4, -1));
        assertThrows(IllegalArgumentException.class, () -> sequence(2, 3).permute(0, 0));
    }

    @Test
    void viewsSelectTheRightElements() {
        INDArray cube = sequence(2, 3, 4);
        assertArray(cube.tensorAlongDimension(5, 1), "FLOAT[3]", 13, 17, 21);
        assertArray(cube.tensorAlongDimension(1, 0, -1), "FLOAT[2, 4]", 4, 5, 6, 7, 16, 17, 18, 19);
        assertArray(cube.get(point(-1), interval(1, 3), interval(0, 3, 4)), "FLOAT[2, 2]", 16, 19, 20, 23);
        assertArray(cube.slice(1).getColumn(3), "FLOAT[3]", 15, 19, 23);
        assertArray(cube.slice(1).getScalar(2, 1), "FLOAT[]", 21);
        assertArray(sequence(2, 3).permutei(1, 0), "FLOAT[3, 2]", 0, 3, 1, 4, 2, 5);
    }

    @Test
    void aViewOfAViewMayStartBeyondTheFirstViewsLength() {
        INDArray left = sequence(4, 10).get(all(), interval(0, 2));
        assertArray(left.get(point(3), all()), "FLOAT[2]", 30, 31);
    }

    @Test
    void reshapeSharesMemoryWhereItCan() {
        INDArray array = sequence(2, 6);
        array.getRow(1).reshape(-1, 2).putScalar(2, 1, 99);
        assertEquals(99, array.getDouble(1, 5));
        assertArray(sequence(2, 3).reshape('f', 3, 2), "FLOAT[3, 2]", 0, 4, 3, 2, 1, 5);
        INDArray gappy = sequence(3, 3).dup('f').get(interval(0, 2), all());
        assertArray(gappy.reshape('f', 3, 2), "FLOAT[3, 2]", 0, 4, 3, 2, 1, 5);
        assertThrows(ND4JIllegalStateException.class, () -> gappy.reshape('c', true, 6));
    }

    @Test
    void changingAReturnedShapeChangesNoArray() {
        INDArray array = sequence(5, 7);
        array.shape()[0] = 9;
        array.stride()[0] = 9;
        assertArrayEquals(new long[] {5, 7}, sequence(5, 7).shape());
        assertEquals(7, array.getDouble(1, 0));
    }

    @Test
    void linearIndexesFollowTheOrder() {
        assertEquals(1, sequence(2, 3).getDouble(1));
        assertEquals(3, sequence(2, 3).dup('f').getDouble(1));
        assertEquals(9, sequence(2, 3).putScalar(new int[] {-1, -1}, 9).getDouble(5));
    }

    @Test
    void indexesPastTheEndNeverReachANeighbour() {
        INDArray matrix = sequence(3, 2);
        assertThrows(IllegalArgumentException.class, () -> matrix.getRow(0).putScalar(2, 9));
        assertThrows(IllegalArgumentException.class, () -> matrix.getDouble(0, 2));
        assertThrows(IllegalArgumentException.class, () -> matrix.getLong(0, 2));
        assertThrows(
                IllegalArgumentException.class, () -> matrix.reshape(1, 3, 2).putScalar(0, 0, 2, 9));
        assertThrows(IllegalArgumentException.class, () -> matrix.getRow(-1));
        assertClose(sequence(3, 2), matrix);
    }

    @Test
    void putKeepsEveryBitOfLongs() {
        INDArray longs = Nd4j.create(DataType.INT64, 2, 2);
        longs.put(0, Nd4j.scalar(ODD)).put(0, 1, Nd4j.scalar(ODD + 2)).put(1, 0, ODD + 4);
        longs.put(new INDArrayIndex[] {point(1), point(1)}, ODD + 6);
        assertArrayEquals(
                new long[] {ODD, ODD + 2, ODD + 4, ODD + 6}, longs.data().asLong());
    }

    @Test
    void copyingMethodsKeepEveryBitOfLongs() {
        INDArray longs = Nd4j.createFromArray(1, ODD);
        assertArrayEquals(
                new long[] {ODD, 1}, longs.get(Nd4j.createFromArray(1, 0)).toLongVector());
        assertEquals(ODD, Nd4j.create(DataType.INT64, 1, 2).putSlice(0, longs).getLong(1));
        assertArrayEquals(new long[] {ODD, ODD}, Nd4j.scalar(ODD).broadcast(2).toLongVector());
    }

    @Test
    void assignHandlesOverlappingViews() {
        for (int length : new int[] {8, 10_000}) {
            INDArray array = sequence(length);
            array.get(interval(1, length)).assign(array.get(interval(0, length - 1)));
            assertClose(sequence(length - 1), array.get(interval(1, length)));
        }
    }

    @Test
    @SuppressWarnings("deprecation") // The class works on nd4j-native, if only a row at a time.
    void standardScalerFitsSingleRows() {
        var scaler = new org.nd4j.linalg.dataset.api.iterator.StandardScaler();
        scaler.fit(new ViewIterator(new DataSet(sequence(2, 2), sequence(2, 1)), 1));
        assertArray(scaler.getMean().ravel(), "FLOAT[2]", 1, 2);
        assertArray(scaler.getStd(), "FLOAT[1, 2]", 1 + Nd4j.EPS_THRESHOLD, 1 + Nd4j.EPS_THRESHOLD);
    }

    private static void profile(ProfilerConfig.ProfilerConfigBuilder config) {
        Nd4j.getExecutioner().setProfilingConfig(config.build());
    }
}
