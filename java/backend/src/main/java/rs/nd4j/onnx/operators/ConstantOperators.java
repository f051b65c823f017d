package rs.nd4j.onnx.operators;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Operators that make tensors of attributes and sizes. */
final class ConstantOperators {
    private ConstantOperators() {}

    static void define(OperatorTable table) {
        table.add("Constant", ConstantOperators::constant).with("value value_float value_floats value_int value_ints");
        table.add("ConstantOfShape", ConstantOperators::filled).with("value");
        table.add("Shape", ConstantOperators::shape).with("start end");
        table.add("Size", node -> Size.product(node.input(0).shape()).scalar(node.program));
        table.add("Range", ConstantOperators::range).with("stash_type");
        table.add("EyeLike", ConstantOperators::eye).with("dtype k");
        table.add("Trilu", ConstantOperators::triangle).with("upper");
    }

    private static Tensor constant(OnnxNode node) {
        if (node.has("value_int")) {
            return Size.of(node.integer("value_int", 0)).scalar(node.program);
        } else if (node.has("value_ints")) {
            return node.program.integers(node.integers("value_ints"));
        } else if (node.has("value_float")) {
            return node.program.number(DataType.FLOAT, node.real("value_float", 0));
        } else if (node.has("value_floats")) {
            double[] values = node.attribute("value_floats").reals();
            return node.program.constant(
                    values.length == 0
                            ? Nd4j.create(DataType.FLOAT, 0)
                            : Nd4j.createFromArray(values).castTo(DataType.FLOAT));
        }
        return node.tensor("value");
    }

    private static Tensor filled(OnnxNode node) {
        Tensor value = node.has("value") ? node.tensor("value").reshape() : node.program.number(DataType.FLOAT, 0);
        return Shaping.broadcastTo(value, node.input(0).sizes());
    }

    private static Tensor shape(OnnxNode node) {
        Tensor x = node.input(0);
        return node.program.vector(
                x.shape(bound(node.integer("start", 0), x), bound(node.integer("end", x.rank()), x)));
    }

    private static int bound(long axis, Tensor x) {
        return (int) Math.max(0, Math.min(axis < 0 ? axis + x.rank() : axis, x.rank()));
    }

    private static Tensor range(OnnxNode node) {
        DataType type = node.input(0).type;
        DataType wide = type.isFPType() ? DataType.DOUBLE : DataType.INT64;
        Tensor start = node.scalar(0).cast(wide);
        Tensor limit = node.scalar(1).cast(wide);
        Tensor step = node.scalar(2).cast(wide);
        Size count = type.isFPType()
                ? Size.of(limit.minus(start).cast(type).over(step.cast(type)).apply(Primitive.CEIL))
                : Size.of(limit).minus(Size.of(start)).ceilDiv(Size.of(step));
        Tensor counter = node.program.iota(count.max(Size.ZERO)).cast(wide);
        return (start.is(0) && step.is(1) ? counter : counter.times(step).plus(start)).cast(type);
    }

    /** For each element of a matrix, how far it lies above the main diagonal. */
    static Tensor diagonals(Tensor x) {
        Size[] shape = {x.size(-2), x.size(-1)};
        return Indexing.positions(x.program, shape, 1).minus(Indexing.positions(x.program, shape, 0));
    }

    private static Tensor eye(OnnxNode node) {
        Tensor diagonals = diagonals(node.input(0));
        return diagonals.equalTo(diagonals.number(node.integer("k", 0))).cast(node.type("dtype", node.input(0).type));
    }

    private static Tensor triangle(OnnxNode node) {
        Tensor x = node.input(0);
        Tensor diagonals = diagonals(x);
        Tensor edge = node.input(1, diagonals.number(0)).reshape();
        Tensor isKept = node.integer("upper", 1) != 0 ? diagonals.atLeast(edge) : edge.atLeast(diagonals);
        return isKept.choose(x, x.number(0));
    }
}
