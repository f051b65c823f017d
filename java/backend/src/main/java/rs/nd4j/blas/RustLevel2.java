package rs.nd4j.blas;

import org.nd4j.linalg.api.blas.Level2;
import org.nd4j.linalg.api.ndarray.INDArray;

/** BLAS level 2: a matrix and vectors. */
public final class RustLevel2 implements Level2 {
    /** Ignores {@code trans}, as nd4j-native does: nd4j-api derives it from the order of x. */
    @Override
    public void gemv(char order, char trans, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
        MatrixSteps.profile(false, a, x, y);
        timesVector(alpha, a, x, beta, y);
    }

    @Override
    public void gbmv(
            char order,
            char trans,
            int below,
            int above,
            double alpha,
            INDArray a,
            INDArray x,
            double beta,
            INDArray y) {
        boolean transposed = MatrixSteps.isTransposed(trans);
        INDArray matrix =
                Storage.band(a, (transposed ? x : y).length(), below, above).dense();
        timesVector(alpha, transposed ? matrix.transpose() : matrix, x, beta, y);
    }

    @Override
    public void symv(char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
        timesVector(alpha, Storage.triangle(a, uplo).symmetric(), x, beta, y);
    }

    @Override
    public void sbmv(char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
        timesVector(alpha, Storage.halfBand(a, uplo).symmetric(), x, beta, y);
    }

    @Override
    public void spmv(char order, char uplo, double alpha, INDArray a, INDArray x, double beta, INDArray y) {
        timesVector(alpha, Storage.packed(a, uplo, x.length()).symmetric(), x, beta, y);
    }

    @Override
    public void trmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        timesVector(1, Storage.triangle(a, uplo).triangular(trans, diag), x, 0, x);
    }

    @Override
    public void tbmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        timesVector(1, Storage.halfBand(a, uplo).triangular(trans, diag), x, 0, x);
    }

    @Override
    public void tpmv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        timesVector(1, Storage.packed(a, uplo, x.length()).triangular(trans, diag), x, 0, x);
    }

    @Override
    public void trsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        solve(Storage.triangle(a, uplo), trans, diag, x);
    }

    @Override
    public void tbsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        solve(Storage.halfBand(a, uplo), trans, diag, x);
    }

    @Override
    public void tpsv(char order, char uplo, char trans, char diag, INDArray a, INDArray x) {
        solve(Storage.packed(a, uplo, x.length()), trans, diag, x);
    }

    @Override
    public void ger(char order, double alpha, INDArray x, INDArray y, INDArray a) {
        addOuterProduct(alpha, x, y, a);
    }

    @Override
    public void syr(char order, char uplo, int n, double alpha, INDArray x, INDArray a) {
        addBothOuterProducts(alpha / 2, x, x, Storage.triangle(a, uplo));
    }

    @Override
    public void spr(char order, char uplo, double alpha, INDArray x, INDArray a) {
        addBothOuterProducts(alpha / 2, x, x, Storage.packed(a, uplo, x.length()));
    }

    @Override
    public void syr2(char order, char uplo, double alpha, INDArray x, INDArray y, INDArray a) {
        addBothOuterProducts(alpha, x, y, Storage.triangle(a, uplo));
    }

    @Override
    public void spr2(char order, char uplo, double alpha, INDArray x, INDArray y, INDArray a) {
        addBothOuterProducts(alpha, x, y, Storage.packed(a, uplo, x.length()));
    }

    private static void timesVector(double alpha, INDArray a, INDArray x, double beta, INDArray y) {
        MatrixSteps.multiply(alpha, a, MatrixSteps.column(x), beta, MatrixSteps.column(y));
    }

    private static void solve(Storage a, char trans, char diag, INDArray x) {
        boolean lower = a.isLower() != MatrixSteps.isTransposed(trans);
        MatrixSteps.solveTriangular(a.triangular(trans, diag), lower, MatrixSteps.column(x));
    }

    private static void addOuterProduct(double alpha, INDArray x, INDArray y, INDArray a) {
        MatrixSteps.multiply(alpha, MatrixSteps.column(x), false, MatrixSteps.column(y), true, 1, a);
    }

    private static void addBothOuterProducts(double alpha, INDArray x, INDArray y, Storage a) {
        INDArray matrix = a.dense();
        addOuterProduct(alpha, x, y, matrix);
        addOuterProduct(alpha, y, x, matrix);
        a.store(matrix);
    }
}
