package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.random.impl.UniformDistribution;
import org.nd4j.linalg.api.rng.DefaultRandom;
import org.nd4j.linalg.factory.Nd4j;

/** The expected numbers are those that nd4j-native 1.0.0-M2.1 draws from seed 42. */
class RandomTest {
    @Test
    void singleValuesFollowNd4jNative() {
        var random = Nd4j.getRandomFactory().getNewRandomInstance(42);
        assertEquals(1624890951, random.nextInt());
        assertEquals(1888247842531112173L, random.nextLong());
        assertEquals(0.46420288f, random.nextFloat());
        assertEquals(0.7177556753158569, random.nextDouble());
        assertEquals(-0.129866102584675, random.nextGaussian(), 1e-14);
        assertEquals(1, random.nextInt(10));
        assertEquals(9, random.nextInt(16));
        assertTrue(random.nextBoolean());
        assertEquals(-1180875528862153422L, random.nodeState());

        assertEquals(965536335, random.nextInt());
        assertEquals(7175748018792515945L, random.nextLong());
        assertEquals(0.26674306f, random.nextFloat());
        assertEquals(0.3873828649520874, random.nextDouble());
        assertEquals(-1.9770701649993854, random.nextGaussian(), 1e-14);
    }

    @Test
    void arraysFollowNd4jNativeAndAdvanceTheThreadsState() {
        Nd4j.getRandom().setSeed(42);
        assertArray(Nd4j.rand(DataType.FLOAT, 4), "FLOAT[4]", 0.19913864, 0.3783244, 0.93401515, 0.14693034);
        assertEquals(5199199243277385002L, Nd4j.getRandom().nodeState());
        assertArray(Nd4j.randn(DataType.DOUBLE, 3), "DOUBLE[3]", 0.1122512053, -0.3496349710, -1.0407817982);
    }

    @Test
    void distributionsDrawFromTheSameStream() {
        Nd4j.getRandom().setSeed(42);
        INDArray uniform = Nd4j.getDistributions().createUniform(0, 1).sample(new int[] {4});
        assertArray(uniform, "FLOAT[4]", 0.19913864, 0.3783244, 0.93401515, 0.14693034);
        INDArray normal = Nd4j.getDistributions().createNormal(0, 1).sample(Nd4j.create(DataType.DOUBLE, 3));
        assertArray(normal, "DOUBLE[3]", 0.1122512053, -0.3496349710, -1.0407817982);
        assertArray(Nd4j.getDistributions().createBinomial(3, 1).sample(new int[] {2}), "FLOAT[2]", 3, 3);
    }

    @Test
    void anotherGeneratorLeavesTheThreadsAlone() {
        long before = Nd4j.getRandom().nodeState();
        INDArray drawn = Nd4j.getRandomFactory().getNewRandomInstance(42).nextFloat(new long[] {2});
        assertArray(drawn, "FLOAT[2]", 0.19913864, 0.3783244);
        assertEquals(before, Nd4j.getRandom().nodeState());
    }

    @Test
    void seedingDiscardsTheSecondGaussianOfAPair() {
        var random = Nd4j.getRandomFactory().getNewRandomInstance(7);
        double first = random.nextGaussian();
        random.setSeed(7);
        assertEquals(first, random.nextGaussian());
    }

    @Test
    void integerArraysAreSingleDrawsInOrder() {
        var random = Nd4j.getRandomFactory().getNewRandomInstance(7);
        double[] expected =
                IntStream.range(0, 6).mapToDouble(i -> random.nextInt(5)).toArray();
        random.setSeed(7);
        assertArray(random.nextInt(5, new long[] {2, 3}), "INT[2, 3]", expected);
    }

    @Test
    void wrongArgumentsAreRefused() {
        assertRefused(
                IllegalArgumentException.class,
                "positive",
                () -> Nd4j.getRandom().nextInt(0));
        assertRefused(
                IllegalArgumentException.class,
                "floating point",
                () -> Nd4j.getExecutioner().exec(new UniformDistribution(Nd4j.create(DataType.INT32, 2))));
        assertRefused(
                IllegalStateException.class,
                "DefaultRandom",
                () -> Nd4j.getExecutioner().exec(new UniformDistribution(Nd4j.create(2)), new DefaultRandom()));
    }
}
