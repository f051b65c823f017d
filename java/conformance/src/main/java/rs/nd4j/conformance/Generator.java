package rs.nd4j.conformance;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Seeded values of the kinds that a case can ask for. */
final class Generator {
    private static final double[] SPECIAL = {
        0.5, Double.NaN, -1.5, Double.POSITIVE_INFINITY, 0, Double.NEGATIVE_INFINITY, -0.0, 1, -1, 2.5
    };

    private final Type type;
    private final long[] shape;
    private final int length;
    private final Random random;

    Generator(Type type, long[] shape, long seed) {
        this.type = type;
        this.shape = shape;
        this.length = Tensor.count(shape);
        // Nearby seeds give java.util.Random nearly the same first value.
        this.random = new Random(seed * 0x9E3779B97F4A7C15L >>> 16);
    }

    Tensor generate(String kind) {
        if (kind.equals("special") && type.isInteger()) {
            long[] edges = {1, type.max(), 0, type.min(), type.wrap(-1), type.max() - 1, type.min() + 1, 2};
            int start = random.nextInt(edges.length);
            return new Tensor(
                    type,
                    shape,
                    IntStream.range(start, start + length)
                            .mapToLong(i -> edges[i % edges.length])
                            .toArray());
        }
        return Tensor.of(type, shape, values(kind));
    }

    private double[] values(String kind) {
        switch (kind) {
            case "":
                return type == Type.BOOL ? each(i -> random.nextInt(2)) : each(i -> ordinary());
            case "nonzero":
                return each(i -> sign() * positive());
            case "pos":
                return each(i -> positive());
            case "unit":
                return each(i -> between(0.05, 0.95));
            case "mask":
                return each(i -> random.nextInt(2));
            case "seq":
                return each(i -> i + 1);
            case "perm":
                return shuffled(i -> i);
            case "distinct":
                return shuffled(i -> type.isFloat() ? (i - length / 2 + 0.5) / 8 : i + 1);
            case "sorted":
                return Arrays.stream(values("")).sorted().toArray();
            case "special":
                int start = random.nextInt(SPECIAL.length);
                return each(i -> SPECIAL[(start + i) % SPECIAL.length]);
            case "prob":
            case "onehot":
                return distributions(kind.equals("onehot"));
            case "sym":
            case "spd":
            case "invertible":
            case "lower":
            case "upper":
                return matrices(kind);
            default:
                String[] ends = kind.split("\\.\\.");
                return each(i -> between(Syntax.number(ends[0]), Syntax.number(ends[ends.length - 1])));
        }
    }

    /** Floats stay clear of 0, where many functions have a kink that finite differences would straddle. */
    private double ordinary() {
        return sign() * (type.isFloat() ? between(0.05, 2) : between(0, 9));
    }

    private double positive() {
        return type.isFloat() ? between(0.25, 3) : between(1, 9);
    }

    private int sign() {
        return random.nextBoolean() || type.isUnsigned() ? 1 : -1;
    }

    private double between(double low, double high) {
        double fraction = random.nextDouble();
        return type.isFloat() ? low + fraction * (high - low) : Math.floor(low + fraction * (high - low + 1));
    }

    private double[] each(IntToDoubleFunction value) {
        return IntStream.range(0, length).mapToDouble(value).toArray();
    }

    private double[] shuffled(IntToDoubleFunction value) {
        List<Integer> order = IntStream.range(0, length).boxed().collect(Collectors.toList());
        Collections.shuffle(order, random);
        return each(i -> value.applyAsDouble(order.get(i)));
    }

    private double[] distributions(boolean certain) {
        int classes = size(-1);
        double[] values = new double[length];
        for (int row = 0; row < length; row += classes) {
            int chosen = random.nextInt(classes);
            double[] weights = random.doubles(classes, 0.1, 1).toArray();
            double total = Arrays.stream(weights).sum();
            for (int i = 0; i < classes; i++) {
                values[row + i] = certain ? (i == chosen ? 1 : 0) : weights[i] / total;
            }
        }
        return values;
    }

    /** A dominant diagonal makes a matrix well conditioned, and positive definite if it is symmetric too. */
    private double[] matrices(String kind) {
        int rows = size(-2);
        int columns = size(-1);
        boolean symmetric = kind.equals("sym") || kind.equals("spd");
        BadCase.unless(!symmetric || rows == columns, kind + " needs square matrices");
        double[] values = each(i -> between(-1, 1));
        for (int i = 0; i < length; i++) {
            int row = i / columns % rows;
            int column = i % columns;
            if (row == column) {
                values[i] += kind.equals("sym") ? 0 : columns + 1;
            } else if (kind.equals(row < column ? "lower" : "upper")) {
                values[i] = 0;
            } else if (symmetric && row > column) {
                values[i] = values[i - (row - column) * (columns - 1)];
            }
        }
        return values;
    }

    private int size(int axisFromEnd) {
        BadCase.unless(shape.length + axisFromEnd >= 0, "this kind needs a rank of at least " + -axisFromEnd);
        return (int) shape[shape.length + axisFromEnd];
    }
}
