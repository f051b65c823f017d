package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.function.Executable;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Small arrays to test with, and assertions that read results element by element, without running an op. */
final class Expect {
    private static final double TOLERANCE = 1e-6;

    private Expect() {}

    /** The floats 0, 1, 2, ... in row-major order. */
    static INDArray sequence(long... shape) {
        double[] values =
                LongStream.range(0, ArrayUtil.prodLong(shape)).asDoubleStream().toArray();
        return Nd4j.create(values, shape, DataType.FLOAT);
    }

    static INDArray vector(double... values) {
        return Nd4j.createFromArray(values);
    }

    static INDArray matrix(int rows, double... values) {
        return vector(values).reshape(rows, -1);
    }

    /** The form is the type and the shape, such as {@code FLOAT[2, 3]}, and the values are in row-major order. */
    static void assertArray(INDArray actual, String form, double... values) {
        assertEquals(form, actual.dataType() + Arrays.toString(actual.shape()));
        assertArrayEquals(values, elements(actual), TOLERANCE);
    }

    static void assertClose(INDArray expected, INDArray actual) {
        assertArray(actual, expected.dataType() + Arrays.toString(expected.shape()), elements(expected));
    }

    static void assertRefused(Class<? extends Throwable> type, String reason, Executable call) {
        String message = assertThrows(type, call).getMessage();
        assertTrue(message.contains(reason), () -> "Expected '" + reason + "' in: " + message);
    }

    private static double[] elements(INDArray array) {
        double[] values = new double[(int) array.length()];
        for (int i = 0; i < values.length; i++) {
            long offset = 0;
            long rest = i;
            for (int axis = array.rank() - 1; axis >= 0; axis--) {
                offset += rest % array.size(axis) * array.stride(axis);
                rest /= array.size(axis);
            }
            values[i] = array.data().getDouble(offset);
        }
        return values;
    }
}
