package rs.nd4j.tests.gradient;

import java.util.Arrays;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ops.impl.reduce3.EqualsWithEps;

final class ReductionCases {
    /** A cube, so that a wrong axis does not show in a shape. */
    private static final long[] SHAPE = {3, 3, 3};

    private static final List<int[]> AXES = List.of(new int[0], new int[] {-1}, new int[] {0, 2});

    private ReductionCases() {}

    static void addTo(Cases cases) {
        reduction(cases, "sum", SameDiff::sum);
        reduction(cases, "mean", SameDiff::mean);
        reduction(cases, "max", SameDiff::max);
        reduction(cases, "min", SameDiff::min);
        reduction(cases, "prod", SameDiff::prod);
        reduction(cases, "norm1", SameDiff::norm1);
        reduction(cases, "norm2", SameDiff::norm2);
        reduction(cases, "normmax", SameDiff::normmax);
        reduction(cases, "squaredNorm", SameDiff::squaredNorm);
        for (boolean corrected : new boolean[] {false, true}) {
            String suffix = corrected ? " corrected" : "";
            reduction(cases, "variance" + suffix, (sd, x, keep, axes) -> sd.variance(x, corrected, keep, axes));
            reduction(
                    cases, "deviation" + suffix, (sd, x, keep, axes) -> sd.standardDeviation(x, corrected, keep, axes));
        }
        reduction(cases, "asum", (sd, x, keep, axes) -> sd.math.asum(x, keep, axes));
        reduction(cases, "amax", (sd, x, keep, axes) -> sd.math.reduceAMax(x, keep, axes));
        reduction(cases, "amin", (sd, x, keep, axes) -> sd.math.reduceAmin(x, keep, axes));
        reduction(cases, "amean", (sd, x, keep, axes) -> sd.math.reduceAmean(x, keep, axes));
        reduction(cases, "entropy", (sd, x, keep, axes) -> sd.math.entropy(sd.nn.sigmoid(x), keep, axes));
        reduction(cases, "logEntropy", (sd, x, keep, axes) -> sd.math.logEntropy(sd.nn.sigmoid(x), keep, axes));
        reduction(cases, "shannonEntropy", (sd, x, keep, axes) -> sd.math.shannonEntropy(sd.nn.sigmoid(x), keep, axes));
        reduction(cases, "logSumExp", (sd, x, keep, axes) -> sd.math.logSumExp(x, axes));
        reduction(cases, "mean of moments", (sd, x, keep, axes) -> sd.math.moments(x, axes, keep)[0]);
        reduction(cases, "variance of moments", (sd, x, keep, axes) -> sd.math.moments(x, axes, keep)[1]);
        reduction(cases, "clipByNorm", (sd, x, keep, axes) -> sd.math.clipByNorm(x, 1.8, axes));
        reduction(cases, "clipByAvgNorm", (sd, x, keep, axes) -> sd.math.clipByAvgNorm(x, 0.1, axes));
        distance(cases, "dot", SameDiff::dot);
        distance(cases, "manhattan", (sd, x, y, axes) -> sd.math.manhattanDistance(x, y, axes));
        distance(cases, "euclidean", (sd, x, y, axes) -> sd.math.euclideanDistance(x, y, axes));
        distance(cases, "cosineSimilarity", (sd, x, y, axes) -> sd.math.cosineSimilarity(x, y, axes));
        distance(cases, "cosineDistance", (sd, x, y, axes) -> sd.math.cosineDistance(x, y, axes));
        distance(cases, "jaccard", (sd, x, y, axes) -> sd.math.jaccardDistance(x, y, axes));
        distance(cases, "hamming", (sd, x, y, axes) -> sd.math.hammingDistance(x, y, axes));
        for (boolean flag : new boolean[] {false, true}) {
            cases.add("mean along an input " + flag, s -> s.sd.mean(s.any(SHAPE), s.ints(1), flag));
            cases.add("max along an input " + flag, s -> s.sd.math.reduceMax(s.any(SHAPE), s.ints(0, -1), flag));
            cases.add("cumsum " + flag, s -> s.sd.cumsum(s.any(SHAPE), flag, !flag, 1));
            cases.add("cumprod " + flag, s -> s.sd.cumprod(s.any(SHAPE), flag, flag, -1));
        }
        cases.add(
                "cumsum along an input",
                s -> s.imported("cumsum", op -> op.addIArgument(0, 1), s.any(SHAPE), s.integer(1))[0]);
        cases.add(
                "normalizeMoments", s -> s.all(s.sd.math.normalizeMoments(s.positive(), s.any(3), s.positive(3), 0.5)));
        cases.add(
                "sufficient_statistics",
                s -> s.all(s.imported("sufficient_statistics", op -> {}, s.any(SHAPE), s.ints(1))));
        cases.add(
                "equals with a tolerance",
                s -> new EqualsWithEps(s.sd, s.any(2, 3), s.any(2, 3), 1e-5, 1).outputVariable());
        cases.add("zeroFraction", s -> s.sd.math.zeroFraction(s.any(4)));
    }

    private static void reduction(Cases cases, String name, Reduction reduction) {
        for (int[] axes : AXES) {
            boolean keep = axes.length == 2;
            cases.add(name + Arrays.toString(axes), s -> reduction.apply(s.sd, s.any(SHAPE), keep, axes));
        }
    }

    private static void distance(Cases cases, String name, Distance distance) {
        for (int[] axes : AXES) {
            cases.add(
                    name + Arrays.toString(axes),
                    s -> distance.apply(s.sd, s.positive(SHAPE), s.positive(SHAPE), axes));
        }
    }

    private interface Reduction {
        SDVariable apply(SameDiff sd, SDVariable x, boolean keepAxes, int[] axes);
    }

    private interface Distance {
        SDVariable apply(SameDiff sd, SDVariable x, SDVariable y, int[] axes);
    }
}
