package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;
import static rs.nd4j.tests.Expect.assertRefused;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Qr;
import org.nd4j.linalg.factory.Nd4j;

/** Decompositions are multiplied back, at sizes on both sides of the switches to blocked algorithms. */
class DecompositionTest {
    private static final int[] SIZES = {1, 2, 7, 33, 96, 150};

    private final Random random = new Random(1);

    @Test
    void luFactorsMatricesOfAnyRank() {
        for (int n : SIZES) {
            for (INDArray a : ofEveryRank(n, n)) {
                INDArray[] lu = run("lu", a);
                INDArray upper = run("triu", lu[0])[0];
                assertNear(
                        a.getRows(lu[1].toIntVector()),
                        lu[0].sub(upper).add(eye(n)).mmul(upper));
            }
        }
    }

    @Test
    void qrAndSvdFactorMatricesOfAnyShapeAndRank() {
        for (int rows : SIZES) {
            for (int columns : SIZES) {
                for (INDArray a : ofEveryRank(rows, columns)) {
                    INDArray[] qr = Nd4j.exec(new Qr(a, rows % 2 == 0));
                    assertNear(a, qr[0].mmul(qr[1]));
                    assertOrthonormal(qr[0]);
                    INDArray[] svd = run("svd", a, 0, 1, 16);
                    assertNear(a, svd[1].mul(svd[0]).mmul(svd[2].transpose()));
                    assertOrthonormal(svd[1]);
                    assertOrthonormal(svd[2]);
                }
            }
        }
    }

    @Test
    void eigGivesComplexPairs() {
        for (int n : SIZES) {
            for (INDArray a : ofEveryRank(n, n)) {
                INDArray[] eig = run("eig", a);
                INDArray real = eig[0].get(all(), point(0));
                INDArray imaginary = eig[0].get(all(), point(1));
                INDArray x = eig[1].get(all(), all(), point(0)).dup();
                INDArray y = eig[1].get(all(), all(), point(1)).dup();
                assertNear(a.mmul(x), x.mul(real).sub(y.mul(imaginary)));
                assertNear(a.mmul(y), x.mul(imaginary).add(y.mul(real)));
                assertEquals(n, x.mul(x).add(y.mul(y)).sumNumber().doubleValue(), 1e-9);
            }
        }
    }

    @Test
    void sqrtmSquaresBack() {
        for (int n : SIZES) {
            INDArray root = uniform(n, n).add(eye(n).mul(Math.sqrt(n) + 1));
            assertNear(root, run("sqrtm", root.mmul(root))[0]);
        }
    }

    @Test
    void choleskyTakesAMatrixWhoseDeterminantOverflows() {
        INDArray noise = uniform(256, 256);
        INDArray a = noise.add(noise.transpose()).add(eye(256).mul(512));
        INDArray lower = run("cholesky", a)[0];
        assertNear(a, lower.mmul(lower.transpose()));
    }

    @Test
    void singularityDoesNotDependOnScale() {
        for (double scale : new double[] {1e-150, 1, 1e150}) {
            INDArray a = uniform(40, 40).mul(scale);
            assertNear(eye(40), run("matrix_inverse", a)[0].mmul(a));
            a.putRow(39, a.getRow(3).dup());
            assertRefused(RuntimeException.class, "singular", () -> run("matrix_inverse", a));
        }
    }

    @Test
    void valuesThatAreNotFiniteSpread() {
        for (double value : new double[] {Double.NaN, Double.POSITIVE_INFINITY}) {
            for (int n : SIZES) {
                INDArray a = uniform(n, n).putScalar(n - 1, 0, value);
                for (String op : new String[] {"svd", "eig", "qr", "sqrtm", "matrix_determinant"}) {
                    assertFalse(Double.isFinite(run(op, a, 0, 1, 16)[0].getDouble(0)), op);
                }
            }
        }
    }

    /** Full rank, rank 2, every other column zero, and all zero. */
    private INDArray[] ofEveryRank(int rows, int columns) {
        INDArray everyOther = Nd4j.createFromArray(
                IntStream.range(0, columns).mapToDouble(i -> i % 2).toArray());
        INDArray full = uniform(rows, columns);
        return new INDArray[] {full, uniform(rows, 2).mmul(uniform(2, columns)), full.mul(everyOther), full.mul(0)};
    }

    private INDArray uniform(int rows, int columns) {
        return Expect.matrix(rows, random.doubles((long) rows * columns, -1, 1).toArray());
    }

    private static INDArray eye(int n) {
        return Nd4j.eye(n).castTo(DataType.DOUBLE);
    }

    private static INDArray[] run(String op, INDArray input, int... integers) {
        return Nd4j.exec(DynamicCustomOp.builder(op)
                .addInputs(input)
                .addIntegerArguments(integers)
                .build());
    }

    private static void assertOrthonormal(INDArray q) {
        assertNear(eye(q.columns()), q.transpose().mmul(q));
    }

    private static void assertNear(INDArray expected, INDArray actual) {
        assertEquals(0, expected.sub(actual).norm2Number().doubleValue(), 1e-9, expected::shapeInfoToString);
    }
}
