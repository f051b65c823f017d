package rs.nd4j.blas;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.blas.BlasException;
import org.nd4j.linalg.api.blas.impl.BaseLapack;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/** LAPACK's decompositions, which leave their results in the arrays that they are given. */
public final class RustLapack extends BaseLapack {
    /** Required by {@code svd}, where it chooses between libnd4j's algorithms. */
    private static final int SVD_SWITCH_SIZE = 16;

    @Override
    public void sgetrf(int m, int n, INDArray a, INDArray pivots, INDArray info) {
        lu(a, pivots);
    }

    @Override
    public void dgetrf(int m, int n, INDArray a, INDArray pivots, INDArray info) {
        lu(a, pivots);
    }

    @Override
    public void sgeqrf(int m, int n, INDArray a, INDArray r, INDArray info) {
        qr(a, r);
    }

    @Override
    public void dgeqrf(int m, int n, INDArray a, INDArray r, INDArray info) {
        qr(a, r);
    }

    @Override
    public void spotrf(byte uplo, int n, INDArray a, INDArray info) {
        cholesky(a, (char) uplo);
    }

    @Override
    public void dpotrf(byte uplo, int n, INDArray a, INDArray info) {
        cholesky(a, (char) uplo);
    }

    @Override
    public void sgesvd(
            byte jobU, byte jobVt, int m, int n, INDArray a, INDArray s, INDArray u, INDArray vt, INDArray info) {
        svd(a, s, u, vt);
    }

    @Override
    public void dgesvd(
            byte jobU, byte jobVt, int m, int n, INDArray a, INDArray s, INDArray u, INDArray vt, INDArray info) {
        svd(a, s, u, vt);
    }

    @Override
    public int ssyev(char job, char uplo, int n, INDArray a, INDArray values) {
        return eigen(job, uplo, a, values);
    }

    @Override
    public int dsyev(char job, char uplo, int n, INDArray a, INDArray values) {
        return eigen(job, uplo, a, values);
    }

    /** Replaces the factors that {@link #getrf} left in a by the inverse of the original matrix. */
    @Override
    public void getri(int n, INDArray a, int lda, int[] pivots, INDArray work, int workLength, int info) {
        INDArray inverse =
                getPFactor(n, Nd4j.createFromArray(pivots)).transpose().castTo(a.dataType());
        MatrixSteps.solveTriangular(Storage.triangle(a, 'L').triangular('N', 'U'), true, inverse);
        MatrixSteps.solveTriangular(Storage.triangle(a, 'U').dense(), false, inverse);
        a.assign(inverse);
    }

    private static void lu(INDArray a, INDArray pivots) {
        INDArray[] results =
                Call.to(Registry.internal("rectangular_lu")).input(a).allocateAndRun();
        a.assign(results[0]);
        recordSwaps(results[1].toIntVector(), pivots.data());
    }

    /** LAPACK gives a permutation as the row, counted from 1, that each row was swapped with in turn. */
    private static void recordSwaps(int[] permutation, DataBuffer swaps) {
        int[] rowAt = IntStream.range(0, permutation.length).toArray();
        int[] placeOf = rowAt.clone();
        for (int place = 0; place < swaps.length(); place++) {
            int other = placeOf[permutation[place]];
            swaps.put(place, other + 1);
            rowAt[other] = rowAt[place];
            placeOf[rowAt[other]] = other;
        }
    }

    private static void qr(INDArray a, INDArray r) {
        if (a.rows() < a.columns()) {
            throw new BlasException("geqrf needs at least as many rows as columns, not " + Arrays.toString(a.shape()));
        }
        INDArray[] factors =
                Call.to(Registry.named("qr")).input(a).boolArg(false).allocateAndRun();
        a.assign(factors[0]);
        if (r != null) {
            r.assign(factors[1]);
        }
    }

    private static void cholesky(INDArray a, char uplo) {
        NativeOp cholesky = Registry.named("cholesky");
        INDArray symmetric = Storage.triangle(a, uplo).symmetric();
        INDArray lower;
        try {
            lower = Call.to(cholesky).input(symmetric).result();
        } catch (RuntimeException refusal) {
            BlasException failure = new BlasException("potrf failed. " + refusal.getMessage());
            failure.initCause(refusal);
            throw failure;
        }
        a.assign(MatrixSteps.isLower(uplo) ? lower : lower.transpose());
    }

    private static void svd(INDArray a, INDArray values, INDArray u, INDArray vt) {
        // Of the two square factors only the one on the longer side is costly, and it is often not wanted.
        boolean full = a.rows() > a.columns() ? u != null : vt != null;
        INDArray[] factors = Call.to(Registry.named("svd"))
                .input(a)
                .intArg(full ? 1 : 0)
                .intArg(u != null || vt != null ? 1 : 0)
                .intArg(SVD_SWITCH_SIZE)
                .allocateAndRun();
        values.assign(factors[0].reshape(values.shape()));
        if (u != null) {
            u.assign(factors[1]);
        }
        if (vt != null) {
            vt.assign(factors[2].transpose());
        }
    }

    private static int eigen(char job, char uplo, INDArray a, INDArray values) {
        INDArray[] results = Call.to(Registry.internal("symmetric_eigen"))
                .input(a)
                .boolArg(MatrixSteps.isLower(uplo))
                .allocateAndRun();
        values.assign(results[0].reshape(values.shape()));
        if (Character.toUpperCase(job) == 'V') {
            a.assign(results[1]);
        }
        return 0;
    }
}
