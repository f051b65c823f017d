package rs.nd4j.onnx.operators;

import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Resizes one axis at a time. Each new element is a weighted sum of a few old ones, its taps. */
final class Resize {
    private static final int REGION = 1;
    private static final int SCALES = 2;
    private static final int SIZES = 3;

    private final OnnxNode node;
    private final String mode;
    private final String transformation;

    /** The place of this axis in the node's lists, and their length. */
    private final int entry;

    private final int entries;
    private final int axis;

    /** Coordinates are FLOAT, so that they round as ONNX Runtime's and PyTorch's do. */
    private final Tensor oldLength;

    private final Size newSize;
    private final Tensor newLength;

    /** The scale is a quotient, so that whole coordinates come out whole. */
    private final Tensor numerator;

    private final Tensor denominator;

    private Resize(OnnxNode node, int[] axes, int entry) {
        this.node = node;
        this.entry = entry;
        entries = axes.length;
        axis = axes[entry];
        mode = node.choice("mode", "nearest", "linear", "cubic");
        transformation = node.choice(
                "coordinate_transformation_mode",
                "half_pixel",
                "half_pixel_symmetric",
                "pytorch_half_pixel",
                "align_corners",
                "asymmetric",
                "tf_crop_and_resize");
        Size oldSize = node.input(0).size(axis);
        oldLength = real(oldSize);
        String policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller");
        if (!isGiven(node, SIZES)) {
            numerator = listed(SCALES, entry, entries);
            denominator = oldLength.number(1);
            Tensor length = crops() ? oldLength.times(edge(1).minus(edge(0))) : oldLength;
            newSize = numerator.is(1) && !crops()
                    ? oldSize
                    : Size.of(length.times(numerator).apply(Primitive.FLOOR));
        } else if (policy.equals("stretch")) {
            newSize = sizes()[entry];
            numerator = real(newSize);
            denominator = oldLength;
        } else {
            numerator = IntStream.range(0, entries)
                    .mapToObj(i -> real(sizes()[i]).over(real(node.input(0).size(axes[i]))))
                    .reduce(policy.equals("not_larger") ? Tensor::min : Tensor::max)
                    .orElseThrow();
            denominator = oldLength.number(1);
            newSize = Size.of(oldLength.times(numerator).plus(0.5).apply(Primitive.FLOOR));
        }
        newLength = real(newSize);
    }

    static void define(OperatorTable table) {
        table.add("Resize", Resize::lower)
                .with("antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value"
                        + " keep_aspect_ratio_policy mode nearest_mode")
                .limitedBy("From opset 11 on. Integers only in the mode `nearest`.");
    }

    private static Tensor lower(OnnxNode node) {
        Refusal.unless(node.opset >= 11, "its form before opset 11 is not supported");
        Tensor x = node.input(0);
        int[] axes = AxisSet.orFirst(node.has("axes") ? Size.all(node.integers("axes")) : null, x.rank(), x.rank())
                .values();
        for (int entry = 0; entry < axes.length; entry++) {
            x = new Resize(node, axes, entry).apply(x);
        }
        return x;
    }

    /** Opset 11 has an empty tensor in the place of an input that is left out. */
    private static boolean isGiven(OnnxNode node, int input) {
        return node.has(input) && !node.input(input).isEmpty();
    }

    private Size[] sizes() {
        Size[] sizes = node.input(SIZES).sizes();
        Refusal.unless(sizes.length == entries, "it has %d sizes for %d axes", sizes.length, entries);
        return sizes;
    }

    private Tensor listed(int input, int index, int length) {
        Tensor list = node.input(input);
        Refusal.unless(list.rank() == 1 && list.size(0).is(length), "%s does not have %d elements", list, length);
        return list.isConstant()
                ? node.program.number(DataType.FLOAT, list.reals()[index])
                : Indexing.at(list, 0, index).cast(DataType.FLOAT);
    }

    private Tensor real(Size size) {
        return size.scalar(node.program).cast(DataType.FLOAT);
    }

    private boolean crops() {
        return transformation.equals("tf_crop_and_resize");
    }

    /** Where the region starts or ends, as a share of the axis. */
    private Tensor edge(int side) {
        return listed(REGION, side * entries + entry, 2 * entries);
    }

    private Tensor apply(Tensor x) {
        if (!crops() && newSize.equals(x.size(axis)) && (numerator == denominator || numerator.is(1))) {
            return x;
        }
        Tensor places = places();
        Tensor resized =
                mode.equals("nearest") ? Indexing.gather(x, indices(nearest(places)), axis) : interpolate(x, places);
        if (!crops()) {
            return resized;
        }
        return Shaping.along(isInside(places), axis, x.rank())
                .choose(resized, x.number(node.real("extrapolation_value", 0)));
    }

    /** For each new element, its coordinate among the old ones. */
    private Tensor places() {
        Tensor counter = node.program.iota(newSize).cast(DataType.FLOAT);
        Tensor centres = counter.plus(0.5).times(denominator).over(numerator).plus(-0.5);
        Tensor isSingle = newLength.equalTo(counter.number(1));
        Tensor last = oldLength.plus(-1);
        Tensor spread = counter.times(last).over(newLength.plus(-1).max(counter.number(1)));
        switch (transformation) {
            case "half_pixel_symmetric":
                return centres.plus(oldLength
                        .minus(newLength.times(denominator).over(numerator))
                        .times(0.5));
            case "pytorch_half_pixel":
                return isSingle.choose(counter.number(0), centres);
            case "align_corners":
                return spread;
            case "asymmetric":
                return counter.times(denominator).over(numerator);
            case "tf_crop_and_resize":
                Tensor middle = edge(0).plus(edge(1)).times(0.5).times(last);
                return isSingle.choose(
                        middle, spread.times(edge(1).minus(edge(0))).plus(edge(0).times(last)));
            default:
                return centres;
        }
    }

    private Tensor nearest(Tensor places) {
        switch (node.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")) {
            case "round_prefer_floor":
                return places.plus(-0.5).apply(Primitive.CEIL);
            case "round_prefer_ceil":
                return places.plus(0.5).apply(Primitive.FLOOR);
            case "floor":
                return places.apply(Primitive.FLOOR);
            default:
                return places.apply(Primitive.CEIL);
        }
    }

    private Tensor isInside(Tensor places) {
        return places.atLeast(places.number(0))
                .combine(Primitive.AND, oldLength.plus(-1).atLeast(places));
    }

    /** Beyond an end, the last element goes on. */
    private Tensor indices(Tensor places) {
        return places.max(places.number(0)).min(oldLength.plus(-1)).cast(DataType.INT64);
    }

    /** Against aliasing, the filter is stretched as much as the axis shrinks. */
    private Tensor interpolate(Tensor x, Tensor places) {
        Refusal.unless(x.type.isFPType(), "it interpolates the integers %s", x);
        Tensor one = places.number(1);
        Tensor shrinking = node.flag("antialias") ? numerator.over(denominator).min(one) : one;
        Size reach = Size.of(
                places.number(mode.equals("linear") ? 1 : 2).over(shrinking).apply(Primitive.CEIL));
        Tensor offsets = node.program.iota(reach.times(2)).cast(DataType.FLOAT).minus(real(reach.plus(-1)));
        Tensor taps = Shaping.unsqueeze(offsets, 1).plus(places.apply(Primitive.FLOOR));
        Tensor weights = filter(taps.minus(places).apply(Primitive.ABS).times(shrinking));
        if (node.flag("exclude_outside")) {
            weights = weights.times(isInside(taps).cast(DataType.FLOAT));
        }
        Tensor shares = weights.over(weights.reduce(Primitive.SUM, true, 0)).cast(x.type);
        Size[] alongAxis = Size.joined(shares.shape(), Size.repeated(Size.ONE, x.rank() - axis - 1));
        return Indexing.gather(x, indices(taps), axis)
                .times(shares.reshape(alongAxis))
                .reduce(Primitive.SUM, false, axis);
    }

    /** The triangle, or Keys' cubic. */
    private Tensor filter(Tensor distance) {
        if (mode.equals("linear")) {
            return ActivationOperators.relu(distance.number(1).minus(distance));
        }
        double a = node.real("cubic_coeff_a", -0.75);
        Tensor near = distance.times(a + 2)
                .plus(-(a + 3))
                .times(distance)
                .times(distance)
                .plus(1);
        Tensor capped = distance.min(distance.number(2));
        Tensor far =
                capped.plus(-5).times(capped).plus(8).times(capped).plus(-4).times(a);
        return distance.greaterThan(distance.number(1)).choose(far, near);
    }
}
