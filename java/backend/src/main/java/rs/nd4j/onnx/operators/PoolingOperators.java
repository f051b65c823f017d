package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Program;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Pooling. */
final class PoolingOperators {
    private static final long CHANNELS_FIRST = 0;

    private PoolingOperators() {}

    static void define(OperatorTable table) {
        table.addMany("MaxPool", PoolingOperators::maxPool)
                .with(Window.ATTRIBUTES + " ceil_mode storage_order")
                .limitedBy(Window.LIMIT + " The indices need 2, with equal padding on both sides.");
        table.add("AveragePool", PoolingOperators::averagePool)
                .with(Window.ATTRIBUTES + " ceil_mode count_include_pad")
                .limitedBy(Window.LIMIT);
        table.add("GlobalMaxPool", node -> global(node.input(0), Primitive.REDUCE_MAX));
        table.add("GlobalAveragePool", node -> global(node.input(0), Primitive.MEAN));
    }

    private static Tensor global(Tensor x, Primitive reduction) {
        return x.reduce(reduction, true, Shaping.range(Window.LEADING_AXES, x.rank()));
    }

    private static Window window(OnnxNode node) {
        return new Window(node, node.attribute("kernel_shape").integers()).over(node.input(0));
    }

    /** Adds the padding that rounding up needs, and returns it. The last window may not start in the padding. */
    private static Size[] roundUp(OnnxNode node, Window window) {
        Tensor x = node.input(0);
        Size[] extra = Size.repeated(Size.ZERO, window.rank());
        for (int axis = 0; axis < window.rank() && node.flag("ceil_mode"); axis++) {
            Size stride = Size.of(window.strides[axis]);
            Size padded = window.padded(x, axis);
            Size steps = padded.plus(-window.extent(axis)).ceilDiv(stride).plus(1);
            Size starts = padded.minus(window.after[axis]).ceilDiv(stride);
            extra[axis] = window.span(axis, steps.min(starts)).minus(padded).max(Size.ZERO);
            window.after[axis] = window.after[axis].plus(extra[axis]);
        }
        return extra;
    }

    private static List<Tensor> maxPool(OnnxNode node) {
        Tensor images = node.input(0);
        Tensor x = images.type.isFPType() ? images : images.cast(DataType.FLOAT);
        Window window = window(node);
        roundUp(node, window);
        Size[] shape = window.steps(x, x.size(1));
        if (node.wants(1)) {
            Refusal.unless(
                    window.rank() == 2 && window.isSymmetric(),
                    "its indices need images with equal padding on both sides");
            Application pooling = window.configure(new Application(Primitive.MAX_POOL_WITH_ARGMAX, x), true);
            List<Tensor> both = pooling.integers(0, CHANNELS_FIRST)
                    .type(DataType.INT64)
                    .results(List.of(x.type, DataType.INT64), shape);
            return List.of(both.get(0).cast(images.type), indices(x, both.get(1), node.flag("storage_order")));
        }
        Primitive primitive = window.rank() < 3 ? Primitive.MAX_POOL_2D : Primitive.MAX_POOL_3D;
        Tensor padded = window.isSymmetric()
                ? x
                : Window.pad(x, window.before, window.after, x.number(Double.NEGATIVE_INFINITY));
        return List.of(pool(primitive, window, window.isSymmetric(), padded, false, shape)
                .cast(images.type));
    }

    /** ND4J counts within each image, and ONNX through the batch. */
    private static Tensor indices(Tensor x, Tensor withinImage, boolean isColumnMajor) {
        Program program = x.program;
        Tensor image = Indexing.positions(program, x.shape(), 0)
                .times(Size.product(x.shape(1, 4)).scalar(program));
        if (!isColumnMajor) {
            return withinImage.plus(image);
        }
        Tensor height = x.size(2).scalar(program);
        Tensor width = x.size(3).scalar(program);
        Tensor pixel = withinImage.combine(Primitive.FLOOR_MOD, height.times(width));
        Tensor transposed =
                pixel.combine(Primitive.FLOOR_MOD, width).times(height).plus(pixel.over(width));
        return withinImage.minus(pixel).plus(transposed).plus(image);
    }

    /** With padding that ND4J cannot add itself, each mean is divided by the share of its window that counts. */
    private static Tensor averagePool(OnnxNode node) {
        Tensor x = node.input(0);
        Window window = window(node);
        Size[] extra = roundUp(node, window);
        Size[] shape = window.steps(x, x.size(1));
        boolean countsPadding = node.flag("count_include_pad");
        Primitive primitive = window.rank() < 3 ? Primitive.AVG_POOL_2D : Primitive.AVG_POOL_3D;
        if (window.isSymmetric() && Arrays.stream(extra).allMatch(size -> size.is(0))) {
            return pool(primitive, window, true, x, countsPadding, shape);
        }
        Size[] none = Size.repeated(Size.ZERO, window.rank());
        Size[] counted = new Size[window.rank()];
        Arrays.setAll(
                counted,
                axis -> countsPadding ? window.padded(x, axis).minus(extra[axis]) : x.size(Window.LEADING_AXES + axis));
        Tensor ones = Shaping.broadcastTo(x.number(1), Size.joined(Size.all(1, 1), counted));
        Tensor mask = Window.pad(
                ones, countsPadding ? none : window.before, countsPadding ? extra : window.after, x.number(0));
        Size[] plane = Size.joined(Size.all(1, 1), Arrays.copyOfRange(shape, Window.LEADING_AXES, shape.length));
        Tensor means =
                pool(primitive, window, false, Window.pad(x, window.before, window.after, x.number(0)), false, shape);
        return means.over(pool(primitive, window, false, mask, false, plane));
    }

    private static Tensor pool(
            Primitive primitive, Window window, boolean pads, Tensor x, boolean countsPadding, Size[] shape) {
        Application pooling = window.configure(new Application(primitive, window.lift(x)), pads);
        return window.results(pooling.integers(countsPadding ? 1 : 0, CHANNELS_FIRST), List.of(x.type), shape)
                .get(0);
    }
}
