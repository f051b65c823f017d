package rs.nd4j.onnx.ir;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongBinaryOperator;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;

/**
 * An integer that shapes a tensor: a size, an axis, a bound, or a condition, which is 1 or 0. It is either known now
 * or computed by the graph, and its arithmetic is the same for both, so that one rule serves fixed and open shapes.
 */
public final class Size {
    public static final Size ZERO = of(0);
    public static final Size ONE = of(1);

    private final long value;

    /** An INT64 scalar, or null if the value is known. */
    private final Tensor computed;

    private Size(long value, Tensor computed) {
        this.value = value;
        this.computed = computed;
    }

    public static Size of(long value) {
        return new Size(value, null);
    }

    public static Size of(Tensor scalar) {
        Tensor integer = scalar.cast(DataType.INT64);
        return integer.isConstant() ? of(integer.integers()[0]) : new Size(0, integer);
    }

    public static Size[] all(long... values) {
        return Arrays.stream(values).mapToObj(Size::of).toArray(Size[]::new);
    }

    public static Size[] repeated(Size size, int count) {
        Size[] sizes = new Size[count];
        Arrays.fill(sizes, size);
        return sizes;
    }

    public static Size[] joined(Size[]... parts) {
        return Arrays.stream(parts).flatMap(Arrays::stream).toArray(Size[]::new);
    }

    public static Size product(Size... sizes) {
        return Arrays.stream(sizes).reduce(ONE, Size::times);
    }

    public static boolean areKnown(Size... sizes) {
        return Arrays.stream(sizes).allMatch(size -> size != null && size.isKnown());
    }

    public static long[] values(String what, Size... sizes) {
        return Arrays.stream(sizes).mapToLong(size -> size.value(what)).toArray();
    }

    public boolean isKnown() {
        return computed == null;
    }

    public boolean is(long number) {
        return isKnown() && value == number;
    }

    /** Refuses an open one under this description. */
    public long value(String what) {
        Refusal.unless(isKnown(), "%s must be known when the model is loaded", what);
        return value;
    }

    /** Whether it is known, or is read off a tensor by one op. */
    boolean isCheap() {
        return isKnown() || computed.source != null && computed.source.primitive == Primitive.SIZE_AT;
    }

    public Tensor scalar(Program program) {
        return isKnown() ? program.integers(value).reshape() : computed;
    }

    public Size plus(Size other) {
        return is(0) ? other : other.is(0) ? this : combine(Primitive.ADD, other, Long::sum);
    }

    public Size plus(long other) {
        return plus(of(other));
    }

    public Size minus(Size other) {
        return other.is(0) ? this : equals(other) ? ZERO : combine(Primitive.SUBTRACT, other, (a, b) -> a - b);
    }

    public Size times(Size other) {
        if (is(0) || other.is(1)) {
            return this;
        }
        return is(1) || other.is(0) ? other : combine(Primitive.MULTIPLY, other, (a, b) -> a * b);
    }

    public Size times(long other) {
        return times(of(other));
    }

    public Size floorDiv(Size other) {
        Refusal.unless(!other.is(0), "it divides a size by 0");
        return other.is(1) ? this : combine(Primitive.FLOOR_DIV, other, Math::floorDiv);
    }

    public Size floorDiv(long other) {
        return floorDiv(of(other));
    }

    public Size ceilDiv(Size other) {
        return other.is(1) ? this : negated().floorDiv(other).negated();
    }

    public Size negated() {
        return ZERO.minus(this);
    }

    public Size max(Size other) {
        return combine(Primitive.MAXIMUM, other, Math::max);
    }

    public Size min(Size other) {
        return combine(Primitive.MINIMUM, other, Math::min);
    }

    public Size equalTo(long other) {
        return combine(Primitive.EQUAL, of(other), (a, b) -> a == b ? 1 : 0);
    }

    public Size greaterThan(Size other) {
        return combine(Primitive.GREATER, other, (a, b) -> a > b ? 1 : 0);
    }

    /** Counts a negative position from the end. */
    public Size within(Size length) {
        return plus(ZERO.greaterThan(this).times(length));
    }

    /** Of a condition. Overflows cancel, as the sums wrap. */
    public Size choose(Size ifTrue, Size ifFalse) {
        return isKnown() ? (value != 0 ? ifTrue : ifFalse) : ifFalse.plus(times(ifTrue.minus(ifFalse)));
    }

    /** The option at this position. */
    public Size pick(Size... options) {
        Size picked = options[0];
        for (int i = 1; i < options.length; i++) {
            picked = equalTo(i).choose(options[i], picked);
        }
        return picked;
    }

    private Size combine(Primitive primitive, Size other, LongBinaryOperator known) {
        if (isKnown() && other.isKnown()) {
            return of(known.applyAsLong(value, other.value));
        }
        Program program = (isKnown() ? other : this).computed.program;
        return of(scalar(program).combine(primitive, other.scalar(program)));
    }

    /** Whether they are sure to be the same number. */
    @Override
    public boolean equals(Object other) {
        return other instanceof Size && value == ((Size) other).value && computed == ((Size) other).computed;
    }

    @Override
    public int hashCode() {
        return Objects.hash(value, computed);
    }

    @Override
    public String toString() {
        return isKnown() ? Long.toString(value) : "?";
    }
}
