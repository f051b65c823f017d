package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Expect.vector;

import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.custom.RandomCrop;
import org.nd4j.linalg.api.ops.random.custom.RandomGamma;
import org.nd4j.linalg.api.ops.random.custom.RandomPoisson;
import org.nd4j.linalg.factory.Nd4j;

/** The named random ops whose values cannot be compared with nd4j-native's. */
class SamplingTest {
    private static final int COUNT = 100_000;

    @BeforeEach
    void seed() {
        Nd4j.getRandom().setSeed(1);
    }

    @Test
    void gammaHasItsMoments() {
        for (double alpha : new double[] {0.3, 1, 20}) {
            assertMoments(alpha / 2, alpha / 4, gamma(alpha));
        }
    }

    @Test
    void poissonHasItsMoments() {
        for (double rate : new double[] {0.5, 60, 5000}) {
            assertMoments(rate, rate, poisson(rate));
        }
    }

    @Test
    void callsDifferUntilTheSeedIsSetAgain() {
        INDArray first = gamma(2);
        assertNotEquals(first, gamma(2));
        seed();
        assertEquals(first, gamma(2));
    }

    @Test
    void poissonRepeatsWithASeedAndMovesOnWithout() {
        assertEquals(poisson(3, 0), poisson(3, 0));
        assertNotEquals(poisson(3, 0), poisson(3, 1));
        assertNotEquals(poisson(3), poisson(3));
    }

    @Test
    void setSeedSeedsTheThread() {
        INDArray first = gamma(2);
        Nd4j.getRandom().setSeed(2);
        Nd4j.exec(DynamicCustomOp.builder("set_seed").addIntegerArguments(1).build());
        assertEquals(first, gamma(2));
    }

    @Test
    void cropTakesABlockFromAnyPlace() {
        Set<Integer> corners = new TreeSet<>();
        for (int draw = 0; draw < 100; draw++) {
            INDArray block = Nd4j.exec(new RandomCrop(sequence(3, 4), Nd4j.createFromArray(2, 2)))[0];
            int corner = block.getInt(0, 0);
            assertArray(block, "FLOAT[2, 2]", corner, corner + 1, corner + 4, corner + 5);
            corners.add(corner);
        }
        assertEquals(Set.of(0, 1, 2, 4, 5, 6), corners);
    }

    private static INDArray gamma(double alpha) {
        return Nd4j.exec(new RandomGamma(Nd4j.createFromArray(COUNT), vector(alpha), vector(2), 0))[0];
    }

    private static INDArray poisson(double rate, int... seed) {
        return Nd4j.exec(new RandomPoisson(Nd4j.createFromArray(COUNT), vector(rate), seed))[0];
    }

    private static void assertMoments(double mean, double variance, INDArray values) {
        assertEquals(mean, values.meanNumber().doubleValue(), 4 * Math.sqrt(variance / COUNT));
        assertEquals(variance, values.varNumber().doubleValue(), 0.06 * variance);
    }
}
