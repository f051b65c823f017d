package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Program;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Operators that cut tensors, or add to their ends. */
final class SliceOperators {
    private SliceOperators() {}

    static void define(OperatorTable table) {
        table.add("Slice", SliceOperators::slice).with("starts ends axes");
        table.addMany("Split", SliceOperators::split).with("axis split num_outputs");
        table.add("Pad", SliceOperators::pad).with("mode pads value");
    }

    private static Tensor slice(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] starts = node.requiredSizes("starts", 1);
        Size[] steps = node.has(4) ? node.input(4).sizes() : Size.repeated(Size.ONE, starts.length);
        AxisSet axes = AxisSet.orFirst(node.sizes("axes", 3), starts.length, x.rank());
        return Indexing.slice(
                x,
                axes.spread(starts, 0),
                axes.spread(node.requiredSizes("ends", 2), Long.MAX_VALUE),
                axes.spread(steps, 1));
    }

    /** Without a list of lengths, the last part may be shorter than the others. */
    private static List<Tensor> split(OnnxNode node) {
        Tensor x = node.input(0);
        int axis = node.axis(0);
        int count = node.outputCount();
        Size[] lengths = node.sizes("split", 1);
        if (lengths == null) {
            lengths = Size.repeated(x.size(axis).ceilDiv(Size.of(count)), count);
        } else {
            Size total = Arrays.stream(lengths).reduce(Size.ZERO, Size::plus);
            Refusal.unless(
                    lengths.length == count && (!Size.areKnown(total, x.size(axis)) || total.equals(x.size(axis))),
                    "the lengths %s do not split %s into %d parts",
                    Arrays.toString(lengths),
                    x,
                    count);
        }
        List<Tensor> parts = new ArrayList<>();
        Size start = Size.ZERO;
        for (Size length : lengths) {
            parts.add(Indexing.slice(x, axis, start, start.plus(length)));
            start = start.plus(length);
        }
        return parts;
    }

    private static Tensor pad(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] counts = node.requiredSizes("pads", 1);
        AxisSet axes = AxisSet.orFirst(node.has(3) ? node.input(3).sizes() : null, x.rank(), x.rank());
        Size[] before = axes.spread(Arrays.copyOf(counts, counts.length / 2), 0);
        Size[] after = axes.spread(Arrays.copyOfRange(counts, counts.length / 2, counts.length), 0);
        String mode = node.choice("mode", "constant", "edge", "reflect", "wrap");
        if (mode.equals("constant")) {
            return Shaping.pad(
                    x,
                    before,
                    after,
                    node.input(2, x.number(node.real("value", 0))).reshape());
        }
        for (int axis = 0; axis < x.rank(); axis++) {
            if (!before[axis].is(0) || !after[axis].is(0)) {
                x = extend(x, axis, before[axis], after[axis], mode);
            }
        }
        return x;
    }

    /** With elements of its own, of which negative counts first take some away. */
    private static Tensor extend(Tensor whole, int axis, Size before, Size after, String mode) {
        Tensor x = Indexing.slice(
                whole, axis, before.negated().max(Size.ZERO), whole.size(axis).plus(after.min(Size.ZERO)));
        Program program = x.program;
        Size last = x.size(axis).plus(-1);
        Tensor places = program.iota(whole.size(axis).plus(before).plus(after))
                .minus(before.max(Size.ZERO).scalar(program));
        Tensor sources;
        if (mode.equals("edge")) {
            sources = places.max(places.number(0)).min(last.scalar(program));
        } else if (mode.equals("wrap")) {
            sources = places.combine(Primitive.FLOOR_MOD, x.size(axis).scalar(program));
        } else {
            Tensor period = last.times(2).max(Size.ONE).scalar(program);
            Tensor phase = places.combine(Primitive.FLOOR_MOD, period);
            sources = phase.min(period.minus(phase));
        }
        return Indexing.gather(x, sources, axis);
    }
}
