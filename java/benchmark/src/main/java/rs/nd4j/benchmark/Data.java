package rs.nd4j.benchmark;

import java.util.Arrays;
import java.util.Random;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Operands that are the same on every backend. */
final class Data {
    private static final double SIZE_SPREAD = 0.12;

    private final long seed;
    private final Random random;

    Data(String workload, long seed) {
        this.seed = seed;
        random = new Random(workload.hashCode() + seed);
    }

    /** The round size for the seed 0, and a size near it for any other. */
    int near(int round) {
        return seed == 0 ? round : (int) (round * (1 + SIZE_SPREAD * (2 * random.nextDouble() - 1)));
    }

    /** Between -0.25 and 0.75, so that sums do not cancel. */
    INDArray floats(int... shape) {
        float[] values = new float[Arrays.stream(shape).reduce(1, Math::multiplyExact)];
        for (int i = 0; i < values.length; i++) {
            values[i] = random.nextFloat() - 0.25f;
        }
        return Nd4j.createFromArray(values).reshape(shape);
    }

    INDArray indices(int count, int bound) {
        return Nd4j.createFromArray(random.ints(count, 0, bound).toArray());
    }

    INDArray oneHot(int rows, int classes) {
        float[][] labels = new float[rows][classes];
        Arrays.stream(labels).forEach(row -> row[random.nextInt(classes)] = 1);
        return Nd4j.createFromArray(labels);
    }

    INDArray positiveDefinite(int size) {
        INDArray any = floats(size, size).castTo(DataType.DOUBLE);
        return any.add(any.transpose())
                .divi(2 * size)
                .addi(Nd4j.eye(size).castTo(DataType.DOUBLE))
                .dup('c');
    }
}
