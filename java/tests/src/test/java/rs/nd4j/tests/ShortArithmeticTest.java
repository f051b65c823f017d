package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.array.RustArray;

/** Arithmetic on a few floats stays in Java, and must be indistinguishable from the kernels'. */
class ShortArithmeticTest {
    private static final int SHORT = 100;
    private static final int LONG = 20 * SHORT;
    private static final double[] SPECIAL = {
        0, -0.0, 1, Double.NaN, 1 / 0.0, -1 / 0.0, Float.MAX_VALUE, Float.MIN_VALUE, Double.MAX_VALUE, Double.MIN_VALUE
    };
    private static final List<BinaryOperator<INDArray>> WITH_ARRAYS =
            List.of(INDArray::add, INDArray::sub, INDArray::mul, INDArray::div, INDArray::rsub, INDArray::rdiv);
    private static final List<BiFunction<INDArray, Number, INDArray>> WITH_SCALARS =
            List.of(INDArray::add, INDArray::sub, INDArray::mul, INDArray::div, INDArray::rsub, INDArray::rdiv);

    private final Random random = new Random(7);

    @Test
    void givesTheKernelsResultsToTheLastBit() {
        for (DataType type : List.of(DataType.FLOAT, DataType.DOUBLE)) {
            INDArray x = values(type);
            INDArray y = values(type);
            WITH_ARRAYS.forEach(call -> assertSameInParts(call, x, y));
            for (Number scalar : List.of(0.1, -0.0, 3, 1e-42, 1e300, (1L << 60) + (1L << 36) + 1)) {
                WITH_SCALARS.forEach(call -> assertSameInParts((left, right) -> call.apply(left, scalar), x, y));
            }
        }
    }

    @Test
    void readsAnInputBeforeOverwritingIt() {
        INDArray x = Nd4j.createFromArray(1f, 2, 4, 8, 16);
        x.get(interval(1, 5)).addi(x.get(interval(0, 4)));
        assertArrayEquals(new float[] {1, 3, 6, 12, 24}, x.toFloatVector());
        x.get(interval(0, 4)).muli(2, x.get(interval(1, 5)));
        assertArrayEquals(new float[] {1, 2, 6, 12, 24}, x.toFloatVector());
    }

    @Test
    void refusesAViewBeyondItsBuffer() {
        INDArray beyond = new RustArray(Nd4j.createBuffer(new float[4]), new long[] {4}, new long[] {1}, 2, 'c');
        INDArray sound = Nd4j.create(DataType.FLOAT, 4);
        for (Runnable call :
                List.<Runnable>of(() -> beyond.add(1), () -> sound.addi(beyond), () -> sound.addi(1, beyond))) {
            String message = assertThrows(RuntimeException.class, call::run).getMessage();
            assertTrue(message.contains("within its buffer"), message);
        }
    }

    private INDArray values(DataType type) {
        double[] values = new double[LONG];
        Arrays.setAll(
                values,
                index -> random.nextInt(4) == 0
                        ? SPECIAL[random.nextInt(SPECIAL.length)]
                        : Math.scalb(random.nextGaussian(), random.nextBoolean() ? 0 : random.nextInt(280) - 150));
        return Nd4j.createFromArray(values).castTo(type);
    }

    private static void assertSameInParts(BinaryOperator<INDArray> call, INDArray x, INDArray y) {
        double[] whole = call.apply(x, y).toDoubleVector();
        for (int start = 0; start < LONG; start += SHORT) {
            INDArray part = call.apply(x.get(interval(start, start + SHORT)), y.get(interval(start, start + SHORT)));
            assertArrayEquals(Arrays.copyOfRange(whole, start, start + SHORT), part.toDoubleVector());
        }
    }
}
