package rs.nd4j.blas;

import java.util.Arrays;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/**
 * A matrix of which an array stores only a part, in one of BLAS's schemes: a triangle, a band or a packed triangle.
 * A scheme is a map from (row, column) to a position in the array, counted column by column. Java computes those
 * positions and {@code gather} moves the elements, so every routine can work on plain dense matrices.
 */
final class Storage {
    private static final long ABSENT = -1;

    private final INDArray array;
    private final long rows;
    private final long columns;
    private final boolean lower;
    private final LongBinaryOperator position;

    private Storage(INDArray array, long rows, long columns, boolean lower, LongBinaryOperator position) {
        this.array = array;
        this.rows = rows;
        this.columns = columns;
        this.lower = lower;
        this.position = position;
    }

    /** One triangle of a square array. */
    static Storage triangle(INDArray a, char uplo) {
        require(a.rank() == 2 && a.size(0) == a.size(1), "a square matrix", a);
        long n = a.size(0);
        boolean lower = MatrixSteps.isLower(uplo);
        return new Storage(a, n, n, lower, (i, j) -> (lower ? i >= j : i <= j) ? i + j * n : ABSENT);
    }

    /** One triangle of an n by n matrix, its columns end to end. */
    static Storage packed(INDArray a, char uplo, long n) {
        require(a.length() >= n * (n + 1) / 2, "the " + n * (n + 1) / 2 + " elements of a packed triangle", a);
        if (MatrixSteps.isLower(uplo)) {
            return new Storage(a, n, n, true, (i, j) -> i >= j ? i + j * (2 * n - j - 1) / 2 : ABSENT);
        }
        return new Storage(a, n, n, false, (i, j) -> i <= j ? i + j * (j + 1) / 2 : ABSENT);
    }

    /** A band around the diagonal. Each row of the array is one diagonal, the highest first. */
    static Storage band(INDArray a, long rows, long below, long above) {
        require(
                below >= 0 && above >= 0 && a.rank() == 2 && a.size(0) > below + above,
                "a row for the diagonal, the " + below + " below it and the " + above + " above",
                a);
        long height = a.size(0);
        LongBinaryOperator position = (i, j) -> i - j <= below && j - i <= above ? above + i - j + j * height : ABSENT;
        return new Storage(a, rows, a.size(1), above == 0, position);
    }

    /** A band on one side of the diagonal, as wide as the array has rows. */
    static Storage halfBand(INDArray a, char uplo) {
        long width = a.rows() - 1;
        return MatrixSteps.isLower(uplo) ? band(a, a.columns(), width, 0) : band(a, a.columns(), 0, width);
    }

    private static void require(boolean holds, String expected, INDArray a) {
        if (!holds) {
            throw new IllegalArgumentException(
                    "BLAS expected " + expected + ", but got shape " + Arrays.toString(a.shape()));
        }
    }

    boolean isLower() {
        return lower;
    }

    /** The matrix with zeros where nothing is stored. */
    INDArray dense() {
        return expand(position);
    }

    /** The matrix with the stored triangle mirrored. */
    INDArray symmetric() {
        return expand((i, j) -> Math.max(position.applyAsLong(i, j), position.applyAsLong(j, i)));
    }

    /** The triangular matrix, transposed if {@code trans} says so; {@code diag} 'U' puts ones on its diagonal. */
    INDArray triangular(char trans, char diag) {
        boolean unit = Character.toUpperCase(diag) == 'U';
        long one = array.length() + 1;
        INDArray matrix = expand((i, j) -> unit && i == j ? one : position.applyAsLong(i, j));
        return MatrixSteps.isTransposed(trans) ? matrix.transpose() : matrix;
    }

    /** Takes the stored elements from a dense matrix, and leaves the rest of the array as it is. */
    void store(INDArray matrix) {
        long[] sources = LongStream.range(0, array.length()).toArray();
        for (long j = 0; j < columns; j++) {
            for (long i = 0; i < rows; i++) {
                long stored = position.applyAsLong(i, j);
                if (stored != ABSENT) {
                    sources[(int) stored] = array.length() + i + j * rows;
                }
            }
        }
        array.assign(pick(matrix, sources).reshape('f', array.shape()));
    }

    private INDArray expand(LongBinaryOperator source) {
        long zero = array.length();
        long[] sources = new long[Math.toIntExact(rows * columns)];
        for (int k = 0; k < sources.length; k++) {
            long stored = source.applyAsLong(k % rows, k / rows);
            sources[k] = stored == ABSENT ? zero : stored;
        }
        INDArray zeroAndOne = Nd4j.createFromArray(0, 1).castTo(array.dataType());
        return pick(zeroAndOne, sources).reshape('f', rows, columns);
    }

    /** Picks from the array's elements followed by those of {@code more}, both read column by column. */
    private INDArray pick(INDArray more, long[] sources) {
        INDArray pool = Nd4j.toFlattened('f', array, more);
        INDArray indices = Nd4j.createFromArray(sources);
        return Call.to(Registry.named("gather"))
                .input(pool)
                .input(indices)
                .intArg(0)
                .result();
    }
}
