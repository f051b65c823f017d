package rs.nd4j.mend.gradient;

import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;

/**
 * A variable of the graph, with the arithmetic that rules are written in. Operands broadcast, and a result has the type
 * of this value. Shapes and ranks are unknown until the graph runs.
 */
final class Value {
    final Graph graph;
    final SDVariable variable;

    Value(Graph graph, SDVariable variable) {
        this.graph = graph;
        this.variable = variable;
    }

    DataType type() {
        return variable.dataType();
    }

    /** Runs a kernel that has no arguments on this value and any others. */
    Value apply(String kernel, Value... others) {
        return Step.of(kernel, this).inputs(others).result();
    }

    /** Runs a kernel of the table {@code Scalar}. */
    Value apply(String kernel, double scalar) {
        return apply("Scalar." + kernel, graph.real(scalar));
    }

    // Arithmetic

    Value plus(Value other) {
        return apply("add", other);
    }

    Value plus(double number) {
        return apply("add_scalar", number);
    }

    Value minus(Value other) {
        return apply("subtract", other);
    }

    Value subtractedFrom(double number) {
        return apply("rsub_scalar", number);
    }

    Value times(Value other) {
        return apply("multiply", other);
    }

    Value times(double number) {
        return apply("mul_scalar", number);
    }

    Value over(Value other) {
        return apply("divide", other);
    }

    /** As {@link #over}, but 0 where the divisor is. */
    Value overNonZero(Value other) {
        return apply("divide_no_nan", other);
    }

    Value negated() {
        return apply("TransformSame.neg");
    }

    Value squared() {
        return apply("square");
    }

    Value sqrt() {
        return apply("TransformFloat.sqrt");
    }

    Value exp() {
        return apply("TransformStrict.exp");
    }

    Value log() {
        return apply("TransformStrict.log");
    }

    Value abs() {
        return apply("TransformSame.abs");
    }

    Value sign() {
        return apply("TransformSame.sign");
    }

    /** The product of matrices, or of batches of them. */
    Value matmul(Value other) {
        return apply("matmul", other);
    }

    // Masks, which are 1 where the relation holds and 0 elsewhere

    Value equalTo(Value other) {
        return apply("equals", other);
    }

    Value above(Value other) {
        return apply("greater", other);
    }

    Value atLeast(Value other) {
        return apply("greater_equal", other);
    }

    /** This value where a condition of its shape holds, and 0 elsewhere even if the value is not finite. */
    Value onlyWhere(Value condition) {
        return Step.of("Where", condition, this, graph.real(0)).result(type());
    }

    /** The other part of {@link #onlyWhere}. */
    Value exceptWhere(Value condition) {
        return Step.of("Where", condition, zeros(), this).result(type());
    }

    // Shapes

    Value zeros() {
        return apply("zeros_as");
    }

    Value ones() {
        return apply("ones_as");
    }

    Value castTo(DataType type) {
        return type == type()
                ? this
                : Step.of("cast", this).integers(type.toInt()).result(type);
    }

    Value shape() {
        return Step.of("shape_of", this).result(DataType.INT64);
    }

    Value size() {
        return Step.of("size", this).result(DataType.INT64);
    }

    Value reshaped(long... shape) {
        return Step.of("reshape", this).integers(shape).result();
    }

    Value shapedLike(Value model) {
        return apply("reshapeas", model);
    }

    Value withUnitAxis(long axis) {
        return Step.of("expand_dims", this).integers(axis).result();
    }

    Value broadcastLike(Value model) {
        return apply("broadcast_to", model.shape());
    }

    /** Undoes broadcasting: sums over the axes that the model lacks, or on which it has the size 1. */
    Value summedLike(Value model) {
        return Step.of("tile_to_shape_bp", model, this).result(type());
    }

    /** The sum of all elements, in the shape of a model that has one element. */
    Value totalLike(Value model) {
        return apply("reduce_sum").shapedLike(model);
    }

    /** The row-major position of each element, as INT64. */
    Value positions() {
        return size().apply("range").shapedLike(this);
    }

    /** An array like the model, at each position of which these values are summed. A negative position drops one. */
    Value summedAt(Value positions, Value model) {
        return reshaped(-1)
                .apply("unsorted_segment_sum", positions.reshaped(-1), model.size())
                .shapedLike(model);
    }
}
