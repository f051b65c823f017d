package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** What a convolution or a pooling slides over its images. Each array has an entry for each spatial axis. */
final class Window {
    static final String ATTRIBUTES = "auto_pad dilations kernel_shape pads strides";
    static final String LIMIT = "1 to 3 spatial axes.";

    /** The batch and the channels come first. */
    static final int LEADING_AXES = 2;

    final long[] kernel;
    final long[] strides;
    final long[] dilations;
    final Size[] before;
    final Size[] after;

    private final String autoPad;

    Window(OnnxNode node, long[] kernel) {
        int rank = node.input(0).rank() - LEADING_AXES;
        Refusal.unless(rank >= 1 && rank <= 3, "%s does not have 1 to 3 spatial axes", node.input(0));
        this.kernel = checked("kernel_shape", kernel, rank, 1);
        strides = list(node, "strides", rank, 1);
        dilations = list(node, "dilations", rank, 1);
        Size[] pads = Size.all(list(node, "pads", 2 * rank, 0));
        before = Arrays.copyOf(pads, rank);
        after = Arrays.copyOfRange(pads, rank, 2 * rank);
        autoPad = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER");
    }

    /** An attribute whose entries are at least their default. */
    static long[] list(OnnxNode node, String name, int length, long least) {
        return checked(
                name,
                node.integers(
                        name, LongStream.generate(() -> least).limit(length).toArray()),
                length,
                least);
    }

    private static long[] checked(String name, long[] values, int length, long least) {
        Refusal.unless(
                values.length == length && Arrays.stream(values).allMatch(it -> it >= least && it <= Integer.MAX_VALUE),
                "its %s are %s, and not %d numbers from %d up",
                name,
                Arrays.toString(values),
                length,
                least);
        return values;
    }

    int rank() {
        return kernel.length;
    }

    boolean keepsSize() {
        return autoPad.startsWith("SAME");
    }

    /** The length that the dilated kernel covers. */
    long extent(int axis) {
        return (kernel[axis] - 1) * dilations[axis] + 1;
    }

    /** The length that so many steps cover. */
    Size span(int axis, Size steps) {
        return steps.plus(-1).times(strides[axis]).plus(extent(axis));
    }

    void sharePadding(int axis, Size total) {
        Size half = total.floorDiv(2);
        before[axis] = autoPad.equals("SAME_UPPER") ? half : total.minus(half);
        after[axis] = total.minus(before[axis]);
    }

    /** Works out automatic padding for these images. */
    Window over(Tensor x) {
        for (int axis = 0; axis < rank() && keepsSize(); axis++) {
            Size length = x.size(LEADING_AXES + axis);
            sharePadding(
                    axis,
                    span(axis, length.ceilDiv(Size.of(strides[axis])))
                            .minus(length)
                            .max(Size.ZERO));
        }
        return this;
    }

    Size padded(Tensor x, int axis) {
        return x.size(LEADING_AXES + axis).plus(before[axis]).plus(after[axis]);
    }

    /** The shape of a result with so many channels. */
    Size[] steps(Tensor x, Size channels) {
        Size[] steps = new Size[rank()];
        Arrays.setAll(
                steps,
                axis -> padded(x, axis)
                        .plus(-extent(axis))
                        .floorDiv(strides[axis])
                        .plus(1));
        return Size.joined(new Size[] {x.size(0), channels}, steps);
    }

    /** Whether ND4J's ops can pad so by themselves. */
    boolean isSymmetric() {
        return Size.areKnown(before) && Arrays.equals(before, after);
    }

    static Tensor pad(Tensor x, Size[] before, Size[] after, Tensor value) {
        Size[] none = Size.all(0, 0);
        return Shaping.pad(x, Size.joined(none, before), Size.joined(none, after), value);
    }

    /** ND4J has no ops for lines, so they become images of height 1. */
    Tensor lift(Tensor x) {
        return rank() == 1 ? Shaping.unsqueeze(x, LEADING_AXES) : x;
    }

    /** Adds the arguments that all of ND4J's ops with a window start with, up to the mode of padding. */
    Application configure(Application application, boolean pads) {
        long[] padding = pads ? Size.values("the padding", before) : new long[rank()];
        return application
                .integers(lift(kernel, 1))
                .integers(lift(strides, 1))
                .integers(lift(padding, 0))
                .integers(lift(dilations, 1))
                .integers(0);
    }

    /** The results of an op on lifted images, in the shape that the node's have. */
    List<Tensor> results(Application application, List<DataType> types, Size[] shape) {
        Size[] lifted = rank() == 1 ? new Size[] {shape[0], shape[1], Size.ONE, shape[2]} : shape;
        return application.results(types, lifted).stream()
                .map(result -> rank() == 1 ? Shaping.squeeze(result, LEADING_AXES) : result)
                .collect(Collectors.toList());
    }

    private long[] lift(long[] values, long first) {
        return rank() == 1 ? new long[] {first, values[0]} : values;
    }
}
