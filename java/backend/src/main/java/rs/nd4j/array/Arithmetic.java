package rs.nd4j.array;

import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;
import rs.nd4j.ffi.Table;

/** The kernels behind each arithmetic method of an array. */
enum Arithmetic {
    ADD("add", 0, 'a'),
    SUBTRACT("subtract", 1, 's'),
    MULTIPLY("multiply", 2, 'm'),
    DIVIDE("divide", 3, 'd'),
    REVERSE_DIVIDE("reversedivide", 4, 't'),
    REVERSE_SUBTRACT("reversesubtract", 5, 'h');

    private static final Arithmetic[] ALL = values();

    private final String customName;

    /** The same in the Scalar and Broadcast tables. */
    private final int number;

    /** How BaseNDArray's row and column methods name the operation. */
    private final char letter;

    Arithmetic(String customName, int number, char letter) {
        this.customName = customName;
        this.number = number;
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

    NativeOp withArray() {
        return Registry.named(customName);
    }

    NativeOp withScalar() {
        return Registry.numbered(Table.SCALAR, number);
    }

    NativeOp withVector() {
        return Registry.numbered(Table.BROADCAST, number);
    }
}
