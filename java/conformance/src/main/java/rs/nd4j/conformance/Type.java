package rs.nd4j.conformance;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bytedeco.javacpp.indexer.Bfloat16Indexer;
import org.bytedeco.javacpp.indexer.HalfIndexer;
import org.nd4j.linalg.api.buffer.DataType;

/** An element type, under the short name that cases use. */
enum Type {
    F32(DataType.FLOAT, 3e-5),
    F64(DataType.DOUBLE, 1e-7),
    F16(DataType.FLOAT16, 1e-2),
    BF16(DataType.BFLOAT16, 6e-2),
    I32(DataType.INT32, 0),
    I64(DataType.INT64, 0),
    I16(DataType.INT16, 0),
    I8(DataType.INT8, 0),
    U8(DataType.UINT8, 0),
    U16(DataType.UINT16, 0),
    U32(DataType.UINT32, 0),
    U64(DataType.UINT64, 0),
    BOOL(DataType.BOOL, 0),
    STR(DataType.UTF8, 0);

    final DataType dataType;
    final double tolerance;

    Type(DataType dataType, double tolerance) {
        this.dataType = dataType;
        this.tolerance = tolerance;
    }

    static Type of(DataType dataType) {
        return where(type -> type.dataType == dataType).get(0);
    }

    static Type named(String name) {
        List<Type> types = where(type -> type.toString().equals(name));
        BadCase.unless(!types.isEmpty(), "unknown type " + name);
        return types.get(0);
    }

    /** The types that a type's or a group's name stands for; none if it is neither. */
    static List<Type> group(String name) {
        switch (name) {
            case "float":
                return where(Type::isFloat);
            case "wide":
                return List.of(F32, F64);
            case "int":
                return where(Type::isInteger);
            case "signed":
                return where(type -> type.isInteger() && !type.isUnsigned());
            case "unsigned":
                return where(Type::isUnsigned);
            case "numeric":
                return where(type -> type.isFloat() || type.isInteger());
            case "all":
                return where(type -> type != STR);
            default:
                return where(type -> type.toString().equals(name));
        }
    }

    private static List<Type> where(Predicate<Type> test) {
        return Arrays.stream(values()).filter(test).collect(Collectors.toList());
    }

    boolean isFloat() {
        return tolerance > 0;
    }

    boolean isInteger() {
        return !isFloat() && this != BOOL && this != STR;
    }

    boolean isUnsigned() {
        return name().startsWith("U");
    }

    int width() {
        return dataType.width();
    }

    /** The stored form of the nearest value that this type holds. */
    long encode(double value) {
        switch (this) {
            case F64:
                return Double.doubleToLongBits(value);
            case F32:
                return Float.floatToIntBits((float) value);
            case F16:
                return (short) HalfIndexer.fromFloat((float) value);
            case BF16:
                return (short) Bfloat16Indexer.fromFloat((float) value);
            case BOOL:
                return value == 0 ? 0 : 1;
            default:
                return wrap((long) value);
        }
    }

    double decode(long bits) {
        switch (this) {
            case F64:
                return Double.longBitsToDouble(bits);
            case F32:
                return Float.intBitsToFloat((int) bits);
            case F16:
                return HalfIndexer.toFloat((int) bits & 0xFFFF);
            case BF16:
                return Bfloat16Indexer.toFloat((int) bits & 0xFFFF);
            default:
                return this == U64 && bits < 0 ? bits + 0x1p64 : bits;
        }
    }

    /** Keeps as many low bits as this type has, and extends them by its sign. */
    long wrap(long bits) {
        int spare = Long.SIZE - Byte.SIZE * width();
        return isUnsigned() ? bits << spare >>> spare : bits << spare >> spare;
    }

    /** The stored form of an integer type's least value. */
    long min() {
        return isUnsigned() ? 0 : -1L << (Byte.SIZE * width() - 1);
    }

    long max() {
        return wrap(~min());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
