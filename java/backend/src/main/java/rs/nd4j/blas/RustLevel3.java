package rs.nd4j.blas;

import java.util.Arrays;
import org.nd4j.linalg.api.blas.Level3;
import org.nd4j.linalg.api.ndarray.INDArray;

/** BLAS level 3: products of matrices. */
public final class RustLevel3 implements Level3 {
    /** Ignores the two flags, as nd4j-native does: nd4j-api derives them from the orders of the arrays. */
    @Override
    public void gemm(
            char order, char transA, char transB, double alpha, INDArray a, INDArray b, double beta, INDArray c) {
        if (a.columns() != b.rows() || a.rows() != c.rows() || b.columns() != c.columns()) {
            throw new IllegalArgumentException("gemm cannot multiply " + Arrays.toString(a.shape()) + " by "
                    + Arrays.toString(b.shape()) + " into " + Arrays.toString(c.shape()));
        }
        gemm(a, b, c, false, false, alpha, beta);
    }

    @Override
    public void gemm(
            INDArray a, INDArray b, INDArray c, boolean transposeA, boolean transposeB, double alpha, double beta) {
        MatrixSteps.profile(true, a, b, c);
        MatrixSteps.multiply(alpha, a, transposeA, b, transposeB, beta, c);
    }

    @Override
    public void symm(char order, char side, char uplo, double alpha, INDArray a, INDArray b, double beta, INDArray c) {
        multiplyFrom(side, alpha, Storage.triangle(a, uplo).symmetric(), b, beta, c);
    }

    @Override
    public void syrk(char order, char uplo, char trans, double alpha, INDArray a, double beta, INDArray c) {
        boolean transposed = MatrixSteps.isTransposed(trans);
        Storage target = Storage.triangle(c, uplo);
        INDArray sum = target.dense();
        MatrixSteps.multiply(alpha, a, transposed, a, !transposed, beta, sum);
        target.store(sum);
    }

    @Override
    public void syr2k(
            char order, char uplo, char trans, double alpha, INDArray a, INDArray b, double beta, INDArray c) {
        boolean transposed = MatrixSteps.isTransposed(trans);
        Storage target = Storage.triangle(c, uplo);
        INDArray sum = target.dense();
        MatrixSteps.multiply(alpha, a, transposed, b, !transposed, beta, sum);
        MatrixSteps.multiply(alpha, b, transposed, a, !transposed, 1, sum);
        target.store(sum);
    }

    /** The product replaces b, as in BLAS, and is also copied to c unless that is null. */
    @Override
    public void trmm(
            char order, char side, char uplo, char trans, char diag, double alpha, INDArray a, INDArray b, INDArray c) {
        multiplyFrom(side, alpha, Storage.triangle(a, uplo).triangular(trans, diag), b, 0, b);
        if (c != null) {
            c.assign(b);
        }
    }

    @Override
    public void trsm(char order, char side, char uplo, char trans, char diag, double alpha, INDArray a, INDArray b) {
        INDArray matrix = Storage.triangle(a, uplo).triangular(trans, diag);
        boolean lower = MatrixSteps.isLower(uplo) != MatrixSteps.isTransposed(trans);
        if (isRight(side)) {
            MatrixSteps.solveTriangular(matrix.transpose(), !lower, b.transpose());
        } else {
            MatrixSteps.solveTriangular(matrix, lower, b);
        }
        b.muli(alpha);
    }

    private static void multiplyFrom(char side, double alpha, INDArray a, INDArray b, double beta, INDArray c) {
        MatrixSteps.multiply(alpha, isRight(side) ? b : a, isRight(side) ? a : b, beta, c);
    }

    private static boolean isRight(char side) {
        return Character.toUpperCase(side) == 'R';
    }
}
