package rs.nd4j.ffi;

import java.util.Arrays;

/** Multiplies two matrices through a frame and checks the result, with nothing of ND4J on the class path. */
public final class TrialProduct {
    /** Large enough for the pool to share the work. */
    private static final int SIDE = 256;

    private static final int ELEMENTS = SIDE * SIDE;
    private static final long BYTES = (long) ELEMENTS * Float.BYTES;
    private static final int FLOAT = 5;
    private static final long[] SHAPE_INFO = {2, SIDE, SIDE, SIDE, 1};

    private TrialProduct() {}

    /** Throws {@link IllegalStateException} if the op fails or is wrong. */
    public static void run() {
        // Small integers, whose sums are exact in any order.
        float[] matrix = new float[ELEMENTS];
        for (int i = 0; i < ELEMENTS; i++) {
            matrix[i] = i % 7 - 3;
        }
        if (!Arrays.equals(squareInLibrary(matrix), squareInJava(matrix))) {
            throw new IllegalStateException("matmul gave a wrong result");
        }
    }

    private static float[] squareInLibrary(float[] matrix) {
        long input = Natives.allocate(2 * BYTES, false);
        if (input == 0) {
            throw new IllegalStateException("Cannot allocate " + 2 * BYTES + " bytes of native memory");
        }
        long output = input + BYTES;
        try {
            RawMemory.copyFromArray(matrix, input, BYTES);
            Frame frame = Frame.begin();
            frame.addArray(Frame.INPUT, input, BYTES, 0, 0, FLOAT, 2, SHAPE_INFO);
            frame.addArray(Frame.INPUT, input, BYTES, 0, 0, FLOAT, 2, SHAPE_INFO);
            frame.addArray(Frame.OUTPUT, output, BYTES, 0, 0, FLOAT, 2, SHAPE_INFO);
            if (frame.runFresh(matmul()) != Frame.OK) {
                throw new IllegalStateException(frame.message());
            }
            float[] square = new float[ELEMENTS];
            RawMemory.copyToArray(output, square, BYTES);
            return square;
        } finally {
            Natives.free(input, 2 * BYTES);
        }
    }

    private static float[] squareInJava(float[] matrix) {
        float[] square = new float[ELEMENTS];
        for (int i = 0; i < ELEMENTS; i++) {
            int column = i % SIDE;
            for (int k = 0; k < SIDE; k++) {
                square[i] += matrix[i - column + k] * matrix[k * SIDE + column];
            }
        }
        return square;
    }

    /** {@link Registry} cannot load without nd4j-api, whose exception it throws. */
    private static NativeOp matmul() {
        return Natives.describeOps()
                .lines()
                .filter(line -> line.startsWith(Table.CUSTOM.label() + "\tmatmul\t"))
                .map(line -> new NativeOp(Table.CUSTOM, line.split("\t")))
                .findFirst()
                .orElseThrow();
    }
}
