package rs.nd4j.onnx.operators;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Program;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Operators that read, write or find elements by their indices. */
final class IndexOperators {
    private IndexOperators() {}

    static void define(OperatorTable table) {
        table.add("Gather", IndexOperators::gather).with("axis");
        table.add("GatherElements", node -> Indexing.gatherAt(node.input(0), elementCoordinates(node)))
                .with("axis");
        table.add("GatherND", IndexOperators::gatherNd).with("batch_dims");
        table.add("ScatterElements", node -> scatter(node, elementCoordinates(node)))
                .with("axis reduction");
        table.add("ScatterND", node -> scatter(node, coordinates(node, 0))).with("reduction");
        table.add("OneHot", IndexOperators::oneHot).with("axis");
        table.add("NonZero", IndexOperators::nonZero);
        table.addMany("TopK", IndexOperators::topK).with("axis largest sorted k");
        table.add(
                        "ReverseSequence",
                        node -> reverseSequence(
                                node.input(0),
                                node.input(1),
                                node.integer("time_axis", 0),
                                node.integer("batch_axis", 1)))
                .with("time_axis batch_axis");
    }

    static Tensor reverseSequence(Tensor x, Tensor lengths, long timeAxis, long batchAxis) {
        return new Application(Primitive.REVERSE_SEQUENCE, x, lengths)
                .integers(x.axis(timeAxis), x.axis(batchAxis))
                .result(x.shape());
    }

    private static Tensor indices(OnnxNode node) {
        return Indexing.wrap(node.input(1), node.input(0).size(node.axis(0)).scalar(node.program));
    }

    private static Tensor gather(OnnxNode node) {
        return Indexing.gather(node.input(0), indices(node), node.axis(0));
    }

    /** Each index with its own position along the other axes. */
    private static Tensor elementCoordinates(OnnxNode node) {
        Tensor indices = indices(node);
        Refusal.unless(indices.rank() == node.input(0).rank(), "%s and %s differ in rank", node.input(0), indices);
        List<Tensor> coordinates = positions(indices.program, indices.shape(), indices.rank());
        coordinates.set(node.axis(0), indices);
        return Shaping.stack(coordinates, indices.rank());
    }

    /** For each of the first so many axes, a tensor of this shape that counts along it. */
    private static List<Tensor> positions(Program program, Size[] shape, int axes) {
        return IntStream.range(0, axes)
                .mapToObj(axis -> Shaping.broadcastTo(Indexing.positions(program, shape, axis), shape))
                .collect(Collectors.toList());
    }

    private static Tensor coordinates(OnnxNode node, int firstAxis) {
        Tensor x = node.input(0);
        Size[] lengths = x.shape(firstAxis, firstAxis + Indexing.depth(x, node.input(1)));
        return Indexing.wrap(node.input(1), node.program.vector(lengths));
    }

    private static Tensor gatherNd(OnnxNode node) {
        int batchAxes = node.input(1).axis(node.integer("batch_dims", 0));
        Tensor own = coordinates(node, batchAxes);
        List<Tensor> parts = positions(node.program, own.shapeWith(own.rank() - 1, Size.ONE), batchAxes);
        parts.add(own);
        return Indexing.gatherAt(node.input(0), Shaping.concat(parts, -1));
    }

    private static Tensor scatter(OnnxNode node, Tensor coordinates) {
        Tensor x = node.input(0);
        Tensor updates = node.input(2);
        String reduction = node.choice("reduction", "none", "add", "mean", "mul", "max", "min");
        if (reduction.equals("mean")) {
            return scatterMean(x, coordinates, updates);
        }
        if (reduction.equals("none") || reduction.equals("add")) {
            Primitive scatter = reduction.equals("add") ? Primitive.SCATTER_ND_ADD : Primitive.SCATTER_ND_UPDATE;
            return new Application(scatter, x, coordinates, updates).result(x.shape());
        }
        // ND4J has the other reductions only for rows.
        int depth = Indexing.depth(x, coordinates);
        Tensor rows = Shaping.flatten(x, depth);
        Tensor numbers = Indexing.gatherAt(node.program.iota(rows.size(0)).reshape(x.shape(0, depth)), coordinates);
        Size count = Size.product(numbers.shape());
        Primitive scatter = Primitive.valueOf("SCATTER_" + reduction.toUpperCase(Locale.ROOT));
        return new Application(scatter, rows, numbers.reshape(count), updates.reshape(count, rows.size(1)))
                .result(rows.shape())
                .reshape(x.shape());
    }

    /** The old element counts too. Integers are rounded down. */
    private static Tensor scatterMean(Tensor x, Tensor coordinates, Tensor updates) {
        DataType wide = x.type.isFPType() ? DataType.DOUBLE : DataType.INT64;
        BinaryOperator<Tensor> add =
                (old, more) -> new Application(Primitive.SCATTER_ND_ADD, old, coordinates, more).result(x.shape());
        UnaryOperator<Tensor> ones = like -> Shaping.broadcastTo(x.program.number(wide, 1), like.shape());
        Tensor counts = add.apply(ones.apply(x), ones.apply(updates));
        return add.apply(x.cast(wide), updates.cast(wide))
                .combine(x.type.isFPType() ? Primitive.DIVIDE : Primitive.FLOOR_DIV, counts)
                .cast(x.type);
    }

    private static Tensor oneHot(OnnxNode node) {
        Size depth = Size.of(node.scalar(1));
        Tensor classes = Indexing.wrap(node.input(0).cast(DataType.INT64), depth.scalar(node.program));
        int axis = Shaping.unsqueeze(classes, 0).axis(node.integer("axis", -1));
        Tensor isHot = Shaping.unsqueeze(classes, axis)
                .equalTo(Shaping.along(node.program.iota(depth), axis, classes.rank() + 1));
        return isHot.choose(Indexing.at(node.input(2), 0, 1), Indexing.at(node.input(2), 0, 0));
    }

    /** ND4J's empty result has no shape, so one more element is always found, and then dropped. */
    private static Tensor nonZero(OnnxNode node) {
        Tensor x = node.input(0).cast(DataType.BOOL);
        Refusal.unless(x.rank() > 0, "its input is a scalar");
        Size elements = Size.product(x.shape());
        Tensor flags = Shaping.pad(x.reshape(elements), Size.all(0), Size.all(1), x.number(1));
        Tensor found = new Application(Primitive.WHERE, flags).result(DataType.INT64, null, Size.ONE);
        Size[] strides = new Size[x.rank()];
        Arrays.setAll(strides, axis -> Size.product(x.shape(axis + 1, x.rank())).max(Size.ONE));
        Size[] lengths = Arrays.stream(x.shape()).map(Size.ONE::max).toArray(Size[]::new);
        Tensor coordinates =
                found.over(node.program.vector(strides)).combine(Primitive.FLOOR_MOD, node.program.vector(lengths));
        return Indexing.slice(Shaping.swapAxes(coordinates, 0, 1), 1, Size.ZERO, Size.of(-1));
    }

    private static List<Tensor> topK(OnnxNode node) {
        int axis = node.axis(-1);
        Size k = node.has("k") ? Size.of(node.integer("k", 0)) : Size.of(node.scalar(1));
        UnaryOperator<Tensor> order = node.integer("largest", 1) != 0
                ? UnaryOperator.identity()
                : x -> x.type.isFPType() ? x.apply(Primitive.NEGATE) : ArithmeticOperators.complement(x);
        Tensor rows = order.apply(Shaping.swapAxes(node.input(0), axis, -1));
        List<Tensor> top = new Application(Primitive.TOP_K, rows, k.scalar(node.program))
                .booleans(true)
                .results(List.of(rows.type, DataType.INT64), rows.shapeWith(rows.rank() - 1, k));
        return List.of(Shaping.swapAxes(order.apply(top.get(0)), axis, -1), Shaping.swapAxes(top.get(1), axis, -1));
    }
}
