package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Convolutions. */
final class ConvolutionOperators {
    /** ND4J's last two integer arguments: the channels come first in the images, and ONNX's order in the weights. */
    private static final long[] ONNX_LAYOUTS = {0, 1};

    private ConvolutionOperators() {}

    static void define(OperatorTable table) {
        table.add("Conv", node -> convolve(node, node.input(0), node.input(1), node.input(2, null)))
                .with(Window.ATTRIBUTES + " group")
                .limitedBy(Window.LIMIT);
        table.add("ConvTranspose", ConvolutionOperators::transposed)
                .with(Window.ATTRIBUTES + " group output_padding output_shape")
                .limitedBy(Window.LIMIT);
    }

    /** The bias may be null. */
    static Tensor convolve(OnnxNode node, Tensor images, Tensor weights, Tensor bias) {
        Window window = window(node, weights).over(images);
        long groups = groups(node, weights);
        Size channels = weights.size(1).times(groups);
        Refusal.unless(
                images.type == weights.type
                        && (!Size.areKnown(images.size(1), channels) || channels.equals(images.size(1))),
                "%s and %s do not fit in %d groups",
                images,
                weights,
                groups);
        Tensor x = window.isSymmetric() ? images : Window.pad(images, window.before, window.after, images.number(0));
        Size[] shape = window.steps(images, weights.size(0));
        if (groups > 1 && weights.size(1).is(1) && window.rank() < 3) {
            Size[] byChannel = Size.joined(
                    new Size[] {channels, weights.size(0).floorDiv(groups)}, weights.shape(2, weights.rank()));
            Tensor filters = Shaping.swapAxes(weights.reshape(byChannel), 0, 1);
            return withBias(apply(Primitive.DEPTHWISE_CONV_2D, window, window.isSymmetric(), x, filters, shape), bias);
        }
        Primitive primitive = window.rank() < 3 ? Primitive.CONV_2D : Primitive.CONV_3D;
        shape[1] = shape[1].floorDiv(groups);
        return withBias(
                byGroups(
                        x,
                        weights,
                        groups,
                        (part, filters) -> apply(primitive, window, window.isSymmetric(), part, filters, shape)),
                bias);
    }

    /** Computes all that the kernels reach, and then moves the edges. */
    private static Tensor transposed(OnnxNode node) {
        Tensor x = node.input(0);
        Tensor weights = node.input(1);
        Window window = window(node, weights);
        int rank = window.rank();
        long[] extra = Window.list(node, "output_padding", rank, 0);
        long[] wanted = node.has("output_shape") ? Window.list(node, "output_shape", rank, 1) : null;
        Size[] full = new Size[rank];
        Size[] before = new Size[rank];
        Size[] after = new Size[rank];
        for (int axis = 0; axis < rank; axis++) {
            Size length = x.size(Window.LEADING_AXES + axis);
            full[axis] = window.span(axis, length);
            if (wanted != null || window.keepsSize()) {
                Size target = wanted != null ? Size.of(wanted[axis]) : length.times(window.strides[axis]);
                Size surplus = full[axis].plus(extra[axis]).minus(target);
                window.sharePadding(axis, surplus.max(Size.ZERO));
                window.after[axis] = window.after[axis].plus(surplus.min(Size.ZERO));
            }
            before[axis] = window.before[axis].negated();
            after[axis] = window.after[axis].negated().plus(extra[axis]);
        }
        Primitive primitive = rank < 3 ? Primitive.DECONV_2D : Primitive.DECONV_3D;
        Size[] shape = Size.joined(new Size[] {x.size(0), weights.size(1)}, full);
        Tensor reached = byGroups(
                x,
                weights,
                groups(node, weights),
                (part, filters) -> apply(primitive, window, false, part, filters, shape));
        return withBias(Window.pad(reached, before, after, x.number(0)), node.input(2, null));
    }

    private static Window window(OnnxNode node, Tensor weights) {
        return new Window(node, Size.values("the kernel's shape", weights.shape(Window.LEADING_AXES, weights.rank())));
    }

    private static long groups(OnnxNode node, Tensor weights) {
        long groups = node.integer("group", 1);
        Refusal.unless(
                groups == 1
                        || groups > 1
                                && weights.size(0).value("the number of filters") % groups == 0
                                && !weights.isEmpty(),
                "%s does not make %d groups",
                weights,
                groups);
        return groups;
    }

    private static Tensor byGroups(Tensor x, Tensor weights, long groups, BinaryOperator<Tensor> convolution) {
        return Shaping.concat(
                LongStream.range(0, groups)
                        .mapToObj(group -> convolution.apply(
                                Indexing.part(x, 1, group, groups), Indexing.part(weights, 0, group, groups)))
                        .collect(Collectors.toList()),
                1);
    }

    private static Tensor apply(
            Primitive primitive, Window window, boolean pads, Tensor x, Tensor weights, Size[] shape) {
        Application application =
                window.configure(new Application(primitive, window.lift(x), window.lift(weights)), pads);
        return window.results(application.integers(ONNX_LAYOUTS), List.of(x.type), shape)
                .get(0);
    }

    private static Tensor withBias(Tensor sums, Tensor bias) {
        return bias == null ? sums : sums.plus(Shaping.along(bias, 1, sums.rank()));
    }
}
