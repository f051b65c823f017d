package rs.nd4j.array;

import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.guava.primitives.Ints;

/** Shuffles the sub-arrays of several arrays alike, with the permutation that nd4j-native draws from the same seed. */
final class Shuffling {
    private Shuffling() {}

    /** The axes, one list for all arrays or one for each, are those that stay together: 1 shuffles a matrix's rows. */
    static void shuffle(List<INDArray> arrays, Random random, List<int[]> axes) {
        if (arrays == null || arrays.isEmpty() || axes == null || axes.isEmpty()) {
            throw new IllegalArgumentException("shuffle needs at least one array and one list of dimensions");
        }
        if (axes.size() > 1 && axes.size() != arrays.size()) {
            throw new IllegalStateException(
                    "shuffle got " + arrays.size() + " arrays, but " + axes.size() + " lists of dimensions");
        }
        // By identity, because an autoencoder's features are also its labels and must move only once.
        Map<INDArray, int[]> outerAxes = new IdentityHashMap<>();
        long count = 0;
        for (int i = 0; i < arrays.size(); i++) {
            INDArray array = arrays.get(i);
            int[] outer = outerAxes(array, axes.get(axes.size() > 1 ? i : 0));
            long parts = Arrays.stream(outer).mapToLong(array::size).reduce(1, (a, b) -> a * b);
            if (i > 0 && parts != count) {
                throw new ND4JIllegalStateException("shuffle needs as many sub-arrays in each array, but array 0 has "
                        + count + " and array " + i + " has " + parts);
            }
            count = parts;
            outerAxes.put(array, outer);
        }
        if (count > 1) {
            INDArray permutation = permutation(random, Math.toIntExact(count));
            outerAxes.forEach((array, outer) -> permute(array, outer, permutation));
        }
    }

    /** A vector's elements are shuffled whatever the axes say. */
    private static int[] outerAxes(INDArray array, int[] inner) {
        if (array.rank() == 1) {
            return new int[] {0};
        }
        int[] axes = Shape.normalizeAxis(array.rank(), inner);
        return Shape.wholeArrayDimension(axes)
                ? new int[0]
                : otherAxes(array, axes).toArray();
    }

    private static IntStream otherAxes(INDArray array, int[] sortedAxes) {
        return IntStream.range(0, array.rank()).filter(axis -> Arrays.binarySearch(sortedAxes, axis) < 0);
    }

    private static INDArray permutation(Random random, int count) {
        int[] swaps = partners(random, count);
        int[] sources = IntStream.range(0, count).toArray();
        for (int i = 0; i < count; i++) {
            if (swaps[i] >= 0) {
                int source = sources[i];
                sources[i] = sources[swaps[i]];
                sources[swaps[i]] = source;
            }
        }
        return Nd4j.createFromArray(sources);
    }

    /**
     * For each position, the one that it swaps with, or -1. The even positions get the odd ones in a random order, and
     * a last one that is left over takes the partner of another. That is the draw of nd4j-api's
     * {@code buildInterleavedVector}, which takes quadratic time.
     */
    private static int[] partners(Random random, int count) {
        int[] odd = IntStream.range(0, count / 2).map(pair -> 2 * pair + 1).toArray();
        Collections.shuffle(Ints.asList(odd), random);
        int[] partners = new int[count];
        Arrays.setAll(partners, i -> i % 2 == 0 && i / 2 < odd.length ? odd[i / 2] : -1);
        if (count % 2 != 0) {
            int other = 2 * random.nextInt(odd.length);
            partners[count - 1] = partners[other];
            partners[other] = -1;
        }
        return partners;
    }

    private static void permute(INDArray array, int[] outer, INDArray permutation) {
        if (array.isEmpty()) {
            return;
        }
        if (outer.length == 1) {
            Rearranging.gather(array, permutation, outer[0], array);
            return;
        }
        INDArray outerFirst = array.permute(
                IntStream.concat(Arrays.stream(outer), otherAxes(array, outer)).toArray());
        INDArray rows = outerFirst.dup('c').reshape(permutation.length(), -1);
        Rearranging.gather(rows, permutation, 0, rows);
        outerFirst.assign(rows.reshape(outerFirst.shape()));
    }
}
