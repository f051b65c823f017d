package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.matrix;

import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.blas.BlasException;
import org.nd4j.linalg.api.blas.Lapack;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class LapackTest {
    private final Lapack lapack = Nd4j.getBlasWrapper().lapack();

    @Test
    void getrfGivesItsPivotsAsSwaps() {
        INDArray a = matrix(2, 1, 2, 3, 4);
        assertArrayEquals(new int[] {2, 2}, lapack.getrf(a).data().asInt());
        assertArray(a, "DOUBLE[2, 2]", 3, 4, 1.0 / 3, 2.0 / 3);
    }

    @Test
    void getrfTakesRectangles() {
        INDArray tall = matrix(3, 1, 4, 2, 2, 4, 0);
        assertArrayEquals(new int[] {3, 3}, lapack.getrf(tall).data().asInt());
        assertArray(tall, "DOUBLE[3, 2]", 4, 0, 0.25, 4, 0.5, 0.5);
    }

    @Test
    void getriInvertsFromTheFactors() {
        INDArray original = matrix(3, 1, 4, 1, 2, 2, 0, 4, 0, 1);
        INDArray a = original.dup();
        lapack.getri(3, a, 3, lapack.getrf(a).data().asInt(), null, 0, 0);
        assertArray(original.mmul(a), "DOUBLE[3, 3]", 1, 0, 0, 0, 1, 0, 0, 0, 1);
    }

    @Test
    void potrfReadsOneTriangleAndClearsTheOther() {
        INDArray a = matrix(2, 4, 2, 99, 10);
        lapack.potrf(a, false);
        assertArray(a, "DOUBLE[2, 2]", 2, 1, 0, 3);
        assertRefused(BlasException.class, "definite", () -> lapack.potrf(matrix(2, 1, 2, 2, 1), true));
    }

    @Test
    void geqrfLeavesQInPlace() {
        INDArray q = matrix(3, 1, 2, 3, 4, 5, 7);
        INDArray r = Nd4j.create(DataType.DOUBLE, 2, 2);
        lapack.geqrf(q, r);
        assertArray(q.mmul(r), "DOUBLE[3, 2]", 1, 2, 3, 4, 5, 7);
        assertArray(q.transpose().mmul(q), "DOUBLE[2, 2]", 1, 0, 0, 1);
        assertEquals(0, r.getDouble(1, 0));
    }

    @Test
    void gesvdGivesSquareFactors() {
        INDArray a = matrix(3, 0, 2, 3, 0, 0, 0);
        INDArray values = Nd4j.create(DataType.DOUBLE, 2);
        INDArray u = Nd4j.create(DataType.DOUBLE, 3, 3);
        INDArray vt = Nd4j.create(DataType.DOUBLE, 2, 2);
        lapack.gesvd(a.dup(), values, u, vt);
        assertArray(values, "DOUBLE[2]", 3, 2);
        assertClose(a, u.mmul(matrix(3, 3, 0, 0, 2, 0, 0)).mmul(vt));
    }

    @Test
    void syevGivesAscendingValuesAndVectorsInColumns() {
        INDArray vectors = matrix(2, 2, 99, 2, 5);
        INDArray values = Nd4j.create(DataType.DOUBLE, 2);
        assertEquals(0, lapack.syev('V', 'L', vectors, values));
        assertArray(values, "DOUBLE[2]", 1, 6);
        assertClose(matrix(2, 2, 2, 2, 5), vectors.mulRowVector(values).mmul(vectors.transpose()));
    }
}
