package rs.nd4j.conformance;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;

/** Decides whether two outcomes are the same, as closely as a case and its types allow. */
final class Comparison {
    /** How many standard errors two samples' statistics may lie apart. */
    private static final double STANDARD_ERRORS = 5;

    private static final List<String> LIKENESSES = List.of("", "sign", "order", "stats", "shape");

    private final List<String> upTo;
    private final Type swept;

    /** @param upTo the value of {@code @upto}: what is ignored in every result, or in each in turn */
    Comparison(String upTo, Type swept) {
        this.upTo = List.of(upTo.replace("_", "").split(",", -1));
        this.swept = swept;
        BadCase.unless(LIKENESSES.containsAll(this.upTo), "unknown @upto=" + upTo);
    }

    /** Says how the outcomes differ, with both values. Only returned values can be the same. */
    Optional<String> difference(Outcome ours, Outcome theirs, String whose) {
        if (!ours.returned() || !theirs.returned() || ours.results.length != theirs.results.length) {
            return Optional.of("we " + ours + "\n      " + whose + " " + theirs);
        }
        for (int index = 0; index < ours.results.length; index++) {
            Tensor left = ours.results[index];
            Tensor right = theirs.results[index];
            Optional<String> where = difference(left, right, upTo.get(Math.min(index, upTo.size() - 1)));
            if (where.isPresent()) {
                return Optional.of(
                        String.format("result %d, %s: we %s\n      %s %s", index, where.get(), left, whose, right));
            }
        }
        return Optional.empty();
    }

    private Optional<String> difference(Tensor ours, Tensor theirs, String ignored) {
        if (!ours.hasFormOf(theirs)) {
            return Optional.of(ours.type == theirs.type ? "shape" : "type");
        }
        switch (ignored) {
            case "shape":
                return Optional.empty();
            case "stats":
                return statistics(ours.values(), theirs.values());
            case "sign":
                return elements(
                        mapped(ours, values -> values.map(Math::abs)), mapped(theirs, values -> values.map(Math::abs)));
            case "order":
                return elements(mapped(ours, DoubleStream::sorted), mapped(theirs, DoubleStream::sorted));
            default:
                return elements(ours, theirs);
        }
    }

    private static Tensor mapped(Tensor tensor, UnaryOperator<DoubleStream> change) {
        BadCase.unless(tensor.text == null, "text is compared exactly or by shape");
        return Tensor.of(
                tensor.type,
                tensor.shape,
                change.apply(Arrays.stream(tensor.values())).toArray());
    }

    private Optional<String> elements(Tensor ours, Tensor theirs) {
        double scale = theirs.type.isFloat() ? scaleOf(theirs) : 0;
        return IntStream.range(0, ours.length())
                .filter(index -> !agree(ours, theirs, index, scale))
                .mapToObj(index -> "element " + index + " is " + ours.element(index) + ", not " + theirs.element(index))
                .findFirst();
    }

    private boolean agree(Tensor ours, Tensor theirs, int index, double scale) {
        if (!ours.type.isFloat()) {
            return ours.text == null
                    ? ours.bits[index] == theirs.bits[index]
                    : ours.text[index].equals(theirs.text[index]);
        }
        double tolerance = Math.max(ours.type.tolerance, swept.tolerance);
        return close(ours.type.decode(ours.bits[index]), theirs.type.decode(theirs.bits[index]), tolerance, scale);
    }

    /**
     * The largest finite magnitude, as an element that comes of cancellation has the error of its larger neighbours.
     * It stops at 1, so that one large element does not excuse the others.
     */
    private static double scaleOf(Tensor expected) {
        return Math.min(
                1,
                Arrays.stream(expected.values())
                        .filter(Double::isFinite)
                        .map(Math::abs)
                        .max()
                        .orElse(0));
    }

    /** The tolerance is relative to the larger value, or to the scale if both lie below that. */
    static boolean close(double left, double right, double tolerance, double scale) {
        if (!Double.isFinite(left) || !Double.isFinite(right)) {
            return Double.compare(left, right) == 0;
        }
        return Math.abs(left - right) <= tolerance * Math.max(scale, Math.max(Math.abs(left), Math.abs(right)));
    }

    /** Compares the first two moments of two samples. */
    private static Optional<String> statistics(double[] ours, double[] theirs) {
        for (int moment = 1; moment <= 2; moment++) {
            int power = moment;
            SummaryStatistics left = new SummaryStatistics();
            SummaryStatistics right = new SummaryStatistics();
            Arrays.stream(ours).forEach(value -> left.addValue(Math.pow(value, power)));
            Arrays.stream(theirs).forEach(value -> right.addValue(Math.pow(value, power)));
            double allowed = STANDARD_ERRORS * Math.sqrt(2 * right.getVariance() / theirs.length);
            if (!(Math.abs(left.getMean() - right.getMean()) <= allowed)) {
                return Optional.of("moment " + moment + " is " + left.getMean() + ", not " + right.getMean());
            }
        }
        return Optional.empty();
    }
}
