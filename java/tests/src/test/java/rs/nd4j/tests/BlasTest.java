package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Expect.vector;

import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.blas.Level1;
import org.nd4j.linalg.api.blas.Level2;
import org.nd4j.linalg.api.blas.Level3;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;

class BlasTest {
    /** Stands where a routine must neither read nor write. */
    private static final double UNUSED = 99;

    private final Level1 level1 = Nd4j.getBlasWrapper().level1();
    private final Level2 level2 = Nd4j.getBlasWrapper().level2();
    private final Level3 level3 = Nd4j.getBlasWrapper().level3();

    /** The upper triangle of [[1, 2, 0], [2, 3, 4], [0, 4, 5]] in each of the three storage schemes. */
    private final INDArray full = matrix(3, 1, 2, 0, UNUSED, 3, 4, UNUSED, UNUSED, 5);

    private final INDArray band = matrix(2, UNUSED, 2, 4, 1, 3, 5);
    private final INDArray packed = vector(1, 2, 3, 0, 4, 5);

    @Test
    void level1ReadsStridedVectors() {
        INDArray column = matrix(3, 3, 0, -4, 0, 1, 0).getColumn(0);
        assertEquals(-2, level1.dot(3, 1, column, vector(1, 2, 3)));
        assertEquals(-5, level1.dot(2, 1, column, vector(1, 2, 3)));
        assertEquals(Math.sqrt(26), level1.nrm2(column), 1e-12);
        assertEquals(8, level1.asum(column));
        assertEquals(1, level1.iamax(column));
        assertEquals(2, level1.iamin(column));
        assertEquals(6, level1.asum(2, vector(1, -2, 3, -4).data(), 1, 2));
    }

    @Test
    void level1WritesThroughViews() {
        INDArray both = matrix(2, 1, 2, 3, 4);
        INDArray x = both.getColumn(0);
        INDArray y = both.getColumn(1);
        level1.axpy(2, 10, x, y);
        assertArray(both, "DOUBLE[2, 2]", 1, 12, 3, 34);
        level1.swap(x, y);
        level1.scal(1, 2, y);
        assertArray(both, "DOUBLE[2, 2]", 12, 2, 34, 3);
        level1.rot(2, x, y, 0, 1);
        assertArray(both, "DOUBLE[2, 2]", 2, -12, 3, -34);
        level1.copy(x, y);
        assertArray(both, "DOUBLE[2, 2]", 2, 2, 3, 3);
    }

    @Test
    void wrongOperandsAreRefused() {
        assertRefused(IllegalArgumentException.class, "3 evenly", () -> level1.scal(3, 2, vector(1, 2)));
        assertRefused(ND4JIllegalStateException.class, "FLOAT", () -> level1.dot(2, 1, vector(1, 2), sequence(2)));
        assertRefused(
                IllegalArgumentException.class, "square", () -> level2.trmv('f', 'U', 'N', 'N', band, vector(1, 2)));
        assertRefused(
                IllegalArgumentException.class, "packed", () -> level2.spr('f', 'U', 1, vector(1, 2, 3, 4), packed));
    }

    @ParameterizedTest
    @ValueSource(chars = {'c', 'f'})
    void generalProductsTakeEitherOrder(char order) {
        INDArray a = matrix(2, 1, 2, 3, 4).dup(order);
        INDArray y = vector(1, 1);
        level2.gemv(order, 'N', 2, a, vector(1, 10), 100, y);
        assertArray(y, "DOUBLE[2]", 142, 186);
        INDArray c = matrix(2, 1, 1, 1, 1).dup(order);
        level3.gemm(a, a, c, true, false, 1, -1);
        assertArray(c, "DOUBLE[2, 2]", 9, 13, 13, 19);
        level2.ger(order, 1, vector(1, 2), vector(10, 100), a);
        assertArray(a, "DOUBLE[2, 2]", 11, 102, 23, 204);
    }

    @Test
    void symmetricProductsReadOneTriangle() {
        INDArray x = vector(1, 10, 100);
        List<Consumer<INDArray>> products = List.of(
                y -> level2.symv('f', 'U', 1, full, x, 0, y),
                y -> level2.symv('f', 'L', 1, full.transpose(), x, 0, y),
                y -> level2.sbmv('f', 'U', 1, band, x, 0, y),
                y -> level2.sbmv('f', 'L', 1, matrix(2, 1, 3, 5, 2, 4, UNUSED), x, 0, y),
                y -> level2.spmv('f', 'U', 1, packed, x, 0, y),
                y -> level2.spmv('f', 'L', 1, vector(1, 2, 0, 3, 4, 5), x, 0, y),
                y -> level2.gbmv('f', 'N', 1, 1, 1, matrix(3, UNUSED, 2, 4, 1, 3, 5, 2, 4, UNUSED), x, 0, y),
                y -> level3.symm('f', 'R', 'U', 1, full, x.reshape(1, 3), 0, y.reshape(1, 3)));
        for (Consumer<INDArray> product : products) {
            INDArray y = vector(UNUSED, UNUSED, UNUSED);
            product.accept(y);
            assertArray(y, "DOUBLE[3]", 21, 432, 540);
        }
    }

    @ParameterizedTest
    @CsvSource({"N, N, 21, 430, 500", "T, N, 1, 32, 540", "N, U, 21, 410, 100"})
    void triangularProducts(char trans, char diag, double first, double second, double third) {
        List<Consumer<INDArray>> products = List.of(
                x -> level2.trmv('f', 'U', trans, diag, full, x),
                x -> level2.tbmv('f', 'U', trans, diag, band, x),
                x -> level2.tpmv('f', 'U', trans, diag, packed, x),
                x -> level3.trmm('f', 'L', 'U', trans, diag, 1, full, x.reshape(3, 1), null));
        for (Consumer<INDArray> product : products) {
            INDArray x = vector(1, 10, 100);
            product.accept(x);
            assertArray(x, "DOUBLE[3]", first, second, third);
        }
    }

    @ParameterizedTest
    @CsvSource({"N, N, 21, 430, 500", "T, N, 1, 32, 540", "N, U, 21, 410, 100"})
    void triangularSolvesUndoThem(char trans, char diag, double first, double second, double third) {
        List<Consumer<INDArray>> solves = List.of(
                x -> level2.trsv('f', 'U', trans, diag, full, x),
                x -> level2.tbsv('f', 'U', trans, diag, band, x),
                x -> level2.tpsv('f', 'U', trans, diag, packed, x),
                x -> level3.trsm('f', 'L', 'U', trans, diag, 1, full, x.reshape(3, 1)),
                x -> level3.trsm('f', 'R', 'L', trans, diag, 1, full.transpose(), x.reshape(1, 3)));
        for (Consumer<INDArray> solve : solves) {
            INDArray x = vector(first, second, third);
            solve.accept(x);
            assertArray(x, "DOUBLE[3]", 1, 10, 100);
        }
    }

    @Test
    void symmetricUpdatesWriteOneTriangle() {
        INDArray a = matrix(2, 1, 1, UNUSED, 1);
        level2.syr('f', 'U', 2, 2, vector(1, 3), a);
        assertArray(a, "DOUBLE[2, 2]", 3, 7, UNUSED, 19);
        level3.syrk('f', 'U', 'N', 1, matrix(2, 1, 2, 3, 4), -1, a);
        assertArray(a, "DOUBLE[2, 2]", 2, 4, UNUSED, 6);
        level3.syr2k('f', 'U', 'T', 1, matrix(1, 1, 2), matrix(1, 10, 30), 1, a);
        assertArray(a, "DOUBLE[2, 2]", 22, 54, UNUSED, 126);

        INDArray lower = vector(0, 0, 0);
        level2.spr2('f', 'L', 1, vector(1, 2), vector(10, 30), lower);
        assertArray(lower, "DOUBLE[3]", 20, 50, 120);
    }
}
