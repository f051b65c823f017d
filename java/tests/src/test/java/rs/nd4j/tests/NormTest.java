package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Norms and their relatives, of values whose squares are out of range. */
class NormTest {
    private static final double[] SCALES = {1e-300, 1e-200, 1e-160, 1, 1e160, 1e200, 1e307};

    @Test
    void measuresOfWholeVectors() {
        for (double scale : SCALES) {
            INDArray x = Nd4j.createFromArray(3 * scale, 4 * scale);
            assertClose(5 * scale, Nd4j.getBlasWrapper().level1().nrm2(x));
            assertClose(10 * scale, x.distance2(x.neg()));
            assertClose(Math.sqrt(0.5) * scale, x.stdNumber().doubleValue());
            for (double other : SCALES) {
                assertClose(0.96, Transforms.cosineSim(x, Nd4j.createFromArray(4 * other, 3 * other)));
            }
        }
        assertEquals(5e30f, Nd4j.createFromArray(3e30f, 4e30f).norm2Number().floatValue(), 1e24f);
    }

    @Test
    void aTinyDistanceBetweenOrdinaryVectors() {
        assertClose(1e-200, Nd4j.createFromArray(1, 1e-200).distance2(Nd4j.createFromArray(1.0, 0.0)));
    }

    @Test
    void eachRowHasItsOwnScale() {
        for (int rows : new int[] {6, 3000}) {
            for (char order : new char[] {'c', 'f'}) {
                INDArray x = Nd4j.ones(DataType.DOUBLE, rows, 4).dup(order);
                double[] values = {1, 1e200, 0, 1e-200, Double.POSITIVE_INFINITY, Double.NaN};
                for (int row = 0; row < values.length; row++) {
                    x.getRow(row).assign(values[row]);
                }
                INDArray norms = x.norm2(1);
                for (int row = 0; row < values.length; row++) {
                    assertClose(2 * values[row], norms.getDouble(row));
                }
            }
        }
    }

    private static void assertClose(double expected, double actual) {
        assertEquals(expected, actual, Double.isFinite(expected) ? 8 * Math.ulp(expected) : 0);
    }
}
