package rs.nd4j.array;

import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;

/** The kernels behind each arithmetic method of an array. */
enum Arithmetic {
    ADD("add", "add_scalar", "broadcastadd", 'a'),
    SUBTRACT("subtract", "sub_scalar", "broadcastsub", 's'),
    MULTIPLY("multiply", "mul_scalar", "broadcastmul", 'm'),
    DIVIDE("divide", "div_scalar", "broadcastdiv", 'd'),
    REVERSE_DIVIDE("reversedivide", "rdiv_scalar", "broadcastrdiv", 't'),
    REVERSE_SUBTRACT("reversesubtract", "rsub_scalar", "broadcastrsub", 'h');

    private static final Arithmetic[] ALL = values();

    final NativeOp withArray;
    final NativeOp withScalar;
    final NativeOp withVector;

    /** How BaseNDArray's row and column methods name the operation. */
    private final char letter;

    Arithmetic(String withArray, String withScalar, String withVector, char letter) {
        this.withArray = Registry.named(withArray);
        this.withScalar = Registry.named(Table.SCALAR, withScalar);
        this.withVector = Registry.named(Table.BROADCAST, withVector);
        this.letter = letter;
    }

    /** Null for a letter that is not arithmetic. */
    static Arithmetic ofLetter(char letter) {
        for (Arithmetic operation : ALL) {
            if (operation.letter == letter) {
                return operation;
            }
        }
        return null;
    }

    /** Not a switch, whose table the JIT would read again for each element of a loop over raw memory. */
    float apply(float x, float y) {
        if (this == ADD) {
            return x + y;
        } else if (this == MULTIPLY) {
            return x * y;
        } else if (this == SUBTRACT) {
            return x - y;
        } else if (this == DIVIDE) {
            return x / y;
        }
        return this == REVERSE_DIVIDE ? y / x : y - x;
    }

    double apply(double x, double y) {
        if (this == ADD) {
            return x + y;
        } else if (this == MULTIPLY) {
            return x * y;
        } else if (this == SUBTRACT) {
            return x - y;
        } else if (this == DIVIDE) {
            return x / y;
        }
        return this == REVERSE_DIVIDE ? y / x : y - x;
    }
}
