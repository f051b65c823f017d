package rs.nd4j.onnx.ir;

import java.util.Arrays;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.file.TensorProto;

/** An input, a constant, or the result of an op. Its methods build the ops that read it. */
public final class Tensor {
    /** Far beyond any memory, and far from overflowing. */
    public static final long MOST_ELEMENTS = 1L << 40;

    /** The longest vector that is read as sizes. The parts of a split are the most that a model lists. */
    private static final int MOST_SIZES = 1 << 12;

    public final Program program;
    public final DataType type;

    /** Null unless an op computes it. */
    final Application source;

    /** Null unless it is a constant. */
    final INDArray array;

    final boolean isWeight;
    final String context;

    /** As in the file, or null. */
    String name;

    /** The elements of a vector that was made of sizes, or null. */
    Size[] tracked;

    /** A null is filled in when it is first asked for. */
    private final Size[] shape;

    private Tensor(Program program, DataType type, Size[] shape, Application source, INDArray array, boolean isWeight) {
        this.program = program;
        this.type = type;
        this.source = source;
        this.array = array;
        this.isWeight = isWeight;
        this.shape = Arrays.stream(shape)
                .map(size -> size != null && size.isCheap() ? size : null)
                .toArray(Size[]::new);
        context = program.context;
        checkShape();
        program.add(this);
    }

    static Tensor placeholder(Program program, String name, DataType type, Size[] shape) {
        Tensor input = new Tensor(program, type, shape, null, null, false);
        input.name = name;
        return input;
    }

    static Tensor constant(Program program, INDArray array, boolean isWeight) {
        return new Tensor(program, array.dataType(), Size.all(array.shape()), null, array, isWeight);
    }

    static Tensor computed(Application source, DataType type, Size[] shape) {
        return new Tensor(source.inputs.get(0).program, type, shape, source, null, false);
    }

    private void checkShape() {
        Refusal.unless(rank() <= TensorProto.MOST_AXES, "it needs %d axes, which is more than ND4J has", rank());
        double elements = 1;
        for (long size : declaredShape()) {
            elements *= Math.max(size, 1);
        }
        boolean isNegative = Arrays.stream(shape).anyMatch(size -> Size.areKnown(size) && size.value("") < 0);
        Refusal.unless(!isNegative && elements <= MOST_ELEMENTS, "it gives the impossible tensor %s", this);
    }

    /** nd4j-api loses the shapes of some empty results, so none is computed that need not be. */
    Tensor orEmptyConstant() {
        return isEmpty() && Size.areKnown(shape) && !isConstant()
                ? program.constant(Nd4j.create(type, declaredShape()))
                : this;
    }

    /** With -1 for an open size. */
    long[] declaredShape() {
        return Arrays.stream(shape)
                .mapToLong(size -> Size.areKnown(size) ? size.value("") : -1)
                .toArray();
    }

    /** The first name stays. */
    public void suggestName(String suggestion) {
        if (name == null && !isConstant()) {
            name = suggestion;
        }
    }

    public int rank() {
        return shape.length;
    }

    /** Counts a negative axis from the end, and refuses one that there is not. */
    public int axis(long axis) {
        Refusal.unless(axis >= -rank() && axis < rank(), "%s has no axis %d", this, axis);
        return (int) (axis < 0 ? axis + rank() : axis);
    }

    public Size size(long axis) {
        int index = axis(axis);
        if (shape[index] == null) {
            shape[index] = Size.of(
                    new Application(Primitive.SIZE_AT, this).integers(index).result(DataType.INT64));
        }
        return shape[index];
    }

    public Size[] shape() {
        return shape(0, rank());
    }

    public Size[] shape(int from, int to) {
        Size[] sizes = new Size[Math.max(to - from, 0)];
        Arrays.setAll(sizes, i -> size(from + i));
        return sizes;
    }

    public Size[] shapeWith(int axis, Size... replacements) {
        return Size.joined(shape(0, axis), replacements, shape(axis + 1, rank()));
    }

    public boolean isConstant() {
        return array != null;
    }

    /** Whether it is known to have no elements. */
    public boolean isEmpty() {
        return Arrays.stream(shape).anyMatch(size -> size != null && size.is(0));
    }

    boolean isFoldable() {
        return isConstant() && !isWeight;
    }

    /** Whether it is a constant with this one element. */
    public boolean is(double number) {
        return isConstant() && array.length() == 1 && array.getDouble(0) == number;
    }

    /** The elements of a constant. */
    public long[] integers() {
        long[] values = new long[constantLength()];
        Arrays.setAll(values, array::getLong);
        return values;
    }

    public double[] reals() {
        double[] values = new double[constantLength()];
        Arrays.setAll(values, array::getDouble);
        return values;
    }

    private int constantLength() {
        Refusal.unless(isConstant(), "%s must be a constant", this);
        return Math.toIntExact(array.length());
    }

    /** The elements of a short vector of integers, whose length must be known. */
    public Size[] sizes() {
        if (tracked != null) {
            return tracked.clone();
        }
        long length = Size.product(shape()).value("the length of " + this);
        Refusal.unless(length <= MOST_SIZES && !type.isFPType(), "%s must be a short list of integers", this);
        if (isConstant()) {
            return Size.all(integers());
        }
        Size[] sizes = new Size[(int) length];
        Arrays.setAll(sizes, i -> Size.of(rank() == 0 ? this : Indexing.at(reshape(Size.of(length)), 0, i)));
        return sizes;
    }

    /** A scalar of this tensor's type. */
    public Tensor number(double value) {
        return program.number(type, value);
    }

    /** The same, or the nearest that the type has. */
    public Tensor limitedNumber(double value) {
        return number(limited(type, value));
    }

    public static double limited(DataType type, double value) {
        if (type.isFPType()) {
            return value;
        }
        boolean isSigned =
                type == DataType.INT8 || type == DataType.INT16 || type == DataType.INT32 || type == DataType.INT64;
        double count = type == DataType.BOOL ? 2 : Math.scalb(1.0, Byte.SIZE * type.width());
        double least = isSigned ? -count / 2 : 0;
        return Math.max(least, Math.min(value, least + count - 1));
    }

    public Tensor cast(DataType target) {
        return target == type
                ? this
                : new Application(Primitive.CAST, this).integers(target.toInt()).result(target, shape());
    }

    /** As FLOAT if it has 16 bits, whose squares and sums would overflow, and as DOUBLE if it is no real. */
    public Tensor widened() {
        return cast(type.isFPType() && type != DataType.DOUBLE ? DataType.FLOAT : DataType.DOUBLE);
    }

    public Tensor reshape(Size... target) {
        return Shaping.reshape(this, target);
    }

    /** An elementwise function of one tensor. */
    public Tensor apply(Primitive function, double... floats) {
        boolean tests = function == Primitive.IS_NAN || function == Primitive.IS_INF;
        return new Application(function, this).floats(floats).result(tests ? DataType.BOOL : type, shape());
    }

    /** An elementwise function of two tensors of one type, which are broadcast. */
    public Tensor combine(Primitive function, Tensor other) {
        Refusal.unless(type == other.type, "%s and %s differ in type", this, other);
        boolean compares =
                function == Primitive.EQUAL || function == Primitive.GREATER || function == Primitive.GREATER_OR_EQUAL;
        return new Application(function, this, other)
                .result(compares ? DataType.BOOL : type, Shaping.broadcast(shape(), other.shape()));
    }

    public Tensor plus(Tensor other) {
        return combine(Primitive.ADD, other);
    }

    public Tensor plus(double other) {
        return other == 0 ? this : plus(number(other));
    }

    public Tensor minus(Tensor other) {
        return combine(Primitive.SUBTRACT, other);
    }

    public Tensor times(Tensor other) {
        return combine(Primitive.MULTIPLY, other);
    }

    public Tensor times(double other) {
        return other == 1 ? this : times(number(other));
    }

    /** Integers are rounded towards 0. */
    public Tensor over(Tensor other) {
        return combine(type.isFPType() ? Primitive.DIVIDE : Primitive.TRUNCATE_DIV, other);
    }

    public Tensor max(Tensor other) {
        return combine(Primitive.MAXIMUM, other);
    }

    public Tensor min(Tensor other) {
        return combine(Primitive.MINIMUM, other);
    }

    public Tensor equalTo(Tensor other) {
        return combine(Primitive.EQUAL, other);
    }

    public Tensor greaterThan(Tensor other) {
        return combine(Primitive.GREATER, other);
    }

    public Tensor atLeast(Tensor other) {
        return combine(Primitive.GREATER_OR_EQUAL, other);
    }

    /** Of a BOOL tensor. All three are broadcast. */
    public Tensor choose(Tensor ifTrue, Tensor ifFalse) {
        return Indexing.where(this, ifTrue, ifFalse);
    }

    public Tensor reduce(Primitive reduction, boolean keepsAxes, int... axes) {
        Size[] reduced = shape();
        Arrays.stream(axes).forEach(axis -> reduced[axis] = keepsAxes ? Size.ONE : null);
        Size[] kept = Arrays.stream(reduced).filter(size -> size != null).toArray(Size[]::new);
        return axes.length == 0
                ? this
                : new Application(reduction, this)
                        .integers(Arrays.stream(axes).sorted().asLongStream().toArray())
                        .booleans(keepsAxes)
                        .result(kept);
    }

    @Override
    public String toString() {
        return (name == null ? "" : "\"" + name + "\", ")
                + type
                + Arrays.toString(shape).replace("null", "?");
    }
}
