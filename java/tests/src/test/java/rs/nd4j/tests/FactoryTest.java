package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Expect.vector;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

class FactoryTest {
    @Test
    void javaArraysKeepTheirOrderAndOffset() {
        assertArray(Nd4j.create(new double[][] {{1, 2}, {3, 4}}, 'f'), "DOUBLE[2, 2]", 1, 2, 3, 4);
        assertArray(Nd4j.create(new float[] {1, 2, 3, 4}, new long[] {2, 2}, 'f'), "FLOAT[2, 2]", 1, 3, 2, 4);
        assertArray(
                Nd4j.factory().create(new double[] {1, 2, 3, 4}, new int[] {2}, new int[] {1}, 1), "DOUBLE[2]", 2, 3);
        assertEquals(
                Long.MAX_VALUE - 1, Nd4j.createFromArray(Long.MAX_VALUE - 1).getLong(0));
        assertRefused(IllegalStateException.class, "Row 1", () -> Nd4j.factory().create(new float[][] {{1, 2}, {3}}));
    }

    @Test
    void joinsAndFlattens() {
        assertArray(Nd4j.concat(1, sequence(2, 1), sequence(2, 2).transpose()), "FLOAT[2, 3]", 0, 0, 2, 1, 1, 3);
        assertArray(Nd4j.toFlattened('f', sequence(2, 2), sequence(1)), "FLOAT[5]", 0, 2, 1, 3, 0);
    }

    @Test
    void pullsRowsAndColumns() {
        assertArray(Nd4j.pullRows(sequence(3, 2), 1, new int[] {2, 0}, 'f'), "FLOAT[2, 2]", 4, 5, 0, 1);
        assertArray(Nd4j.pullRows(sequence(3, 2), 0, 1), "FLOAT[3, 1]", 1, 3, 5);
        assertThrows(RuntimeException.class, () -> Nd4j.factory().pullRows(sequence(3, 2), 1, new long[] {3}));
    }

    @Test
    void tearsIntoCopiesOfTheSameType() {
        INDArray source = sequence(2, 3, 2).castTo(DataType.INT32);
        INDArray[] parts = Nd4j.tear(source, 2, 0);
        source.assign(0);
        assertEquals(3, parts.length);
        assertArray(parts[1], "INT[2, 2]", 2, 3, 8, 9);
    }

    @Test
    void averagingReplacesEveryArray() {
        INDArray[] arrays = {vector(1, 2), matrix(1, 3, 6)};
        assertArray(Nd4j.averageAndPropagate(arrays), "DOUBLE[2]", 2, 4);
        assertArray(arrays[0], "DOUBLE[2]", 2, 4);
        assertArray(arrays[1], "DOUBLE[1, 2]", 2, 4);
        assertRefused(
                ND4JIllegalStateException.class,
                "array 1 has 1",
                () -> Nd4j.averageAndPropagate(new INDArray[] {vector(1, 2), vector(1)}));
    }

    @Test
    void accumulatingAddsToTheTarget() {
        assertArray(
                Nd4j.accumulate(vector(100, 200), new INDArray[] {vector(1, 2), vector(10, 20)}),
                "DOUBLE[2]",
                111,
                222);
    }

    @Test
    void shufflesWithNd4jNativesPermutation() {
        INDArray features = sequence(7, 2).dup('f');
        INDArray labels = sequence(7);
        Nd4j.shuffle(List.of(features, labels, features), new Random(5), 1);
        assertArray(labels, "FLOAT[7]", 3, 2, 1, 0, 4, 6, 5);
        assertArray(features, "FLOAT[7, 2]", 6, 7, 4, 5, 2, 3, 0, 1, 8, 9, 12, 13, 10, 11);
    }

    @Test
    void shufflesSubArraysAcrossSeveralAxes() {
        INDArray array = sequence(2, 2, 3);
        INDArray rows = array.permute(0, 2, 1).dup('c').reshape(6, 2);
        Nd4j.shuffle(array, new Random(3), 1);
        Nd4j.shuffle(rows, new Random(3), 1);
        assertClose(rows.reshape(2, 3, 2), array.permute(0, 2, 1));
    }

    @Test
    void aRefusedShuffleMovesNothing() {
        INDArray first = sequence(4, 1);
        assertRefused(
                ND4JIllegalStateException.class,
                "array 1 has 3",
                () -> Nd4j.shuffle(List.of(first, sequence(3, 1)), new Random(1), 1));
        assertArray(first, "FLOAT[4, 1]", 0, 1, 2, 3);
    }

    @Test
    void sortsInPlace() {
        assertArray(Nd4j.sort(vector(2, Double.NaN, 1), true), "DOUBLE[3]", 1, 2, Double.NaN);
        assertArray(Nd4j.sort(matrix(2, 5, 1, 4, 2, 6, 3), 1, false), "DOUBLE[2, 3]", 5, 4, 1, 6, 3, 2);
        assertArray(Nd4j.sort(matrix(2, 5, 1, 4, 2, 6, 3).dup('f'), true), "DOUBLE[2, 3]", 1, 3, 5, 2, 4, 6);
    }

    @ParameterizedTest
    @CsvSource({"FLOAT16, 1.5", "INT8, 1", "UINT8, 1", "INT16, 1"})
    void convertsBuffersThereAndBack(DataTypeEx type, float first) {
        DataBuffer narrow =
                Nd4j.factory().convertDataEx(DataTypeEx.FLOAT, Nd4j.createBuffer(new float[] {1.5f, 2, 3}), type);
        assertEquals(DataType.COMPRESSED, narrow.dataType());
        assertArrayEquals(
                new float[] {first, 2, 3},
                Nd4j.factory().convertDataEx(type, narrow, DataTypeEx.FLOAT).asFloat());
    }

    @Test
    void aConversionCannotReadPastItsSource() {
        DataBuffer two = Nd4j.createBuffer(new float[2]);
        DataBuffer three = Nd4j.createBuffer(new double[3]);
        assertRefused(
                IllegalArgumentException.class,
                "8 bytes",
                () -> Nd4j.factory().convertDataEx(DataTypeEx.FLOAT, two, DataTypeEx.DOUBLE, three));
    }

    @ParameterizedTest
    @ValueSource(strings = {"GZIP", "NOOP"})
    void losslessCodecsRestoreTheArray(String codec) {
        INDArray compressed = Nd4j.getCompressor().compress(sequence(2, 2), codec);
        assertTrue(compressed.isCompressed());
        assertArray(Nd4j.getCompressor().decompress(compressed), "FLOAT[2, 2]", 0, 1, 2, 3);
    }

    @Test
    void theThresholdCodecLeavesTheRemainder() {
        INDArray gradient = Nd4j.createFromArray(0.5f, 0, -0.5f, 1e-4f);
        INDArray compressed = Nd4j.getCompressor().compress(gradient, "THRESHOLD");
        assertArray(gradient, "FLOAT[4]", 0.499, 0, -0.499, 1e-4);
        assertArray(Nd4j.getCompressor().decompress(compressed), "FLOAT[4]", 0.001, 0, -0.001, 0);
    }
}
