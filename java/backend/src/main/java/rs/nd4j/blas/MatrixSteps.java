package rs.nd4j.blas;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.api.ops.executioner.OpExecutionerUtil;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.OpProfiler;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/** The steps that the BLAS routines are made of. */
final class MatrixSteps {
    private MatrixSteps() {}

    /** c = alpha op(a) op(b) + beta c. */
    static void multiply(
            double alpha, INDArray a, boolean transposeA, INDArray b, boolean transposeB, double beta, INDArray c) {
        Call.to(Registry.named("matmul"))
                .input(a)
                .input(b)
                .output(c)
                .intArg(transposeA ? 1 : 0)
                .intArg(transposeB ? 1 : 0)
                .intArg(0)
                .floatArg(alpha)
                .floatArg(beta)
                .run();
        OpExecutionerUtil.checkForAny(c);
    }

    /** c = alpha a b + beta c. */
    static void multiply(double alpha, INDArray a, INDArray b, double beta, INDArray c) {
        multiply(alpha, a, false, b, false, beta, c);
    }

    /** Replaces b by the x for which a x = b. */
    static void solveTriangular(INDArray a, boolean lower, INDArray b) {
        Call.to(Registry.named("triangular_solve"))
                .input(a)
                .input(b)
                .output(b)
                .boolArg(lower)
                .boolArg(false)
                .run();
        OpExecutionerUtil.checkForAny(b);
    }

    /** A view of a vector as a matrix with one column. */
    static INDArray column(INDArray vector) {
        if (vector.rank() == 2 && vector.size(1) == 1) {
            return vector;
        }
        if (!vector.isVectorOrScalar()) {
            throw new IllegalArgumentException(
                    "BLAS expected a vector, but got shape " + Arrays.toString(vector.shape()));
        }
        return vector.reshape(vector.length(), 1);
    }

    static boolean isLower(char uplo) {
        return Character.toUpperCase(uplo) == 'L';
    }

    static boolean isTransposed(char trans) {
        return Character.toUpperCase(trans) == 'T' || Character.toUpperCase(trans) == 'C';
    }

    /** Reports a call to ND4J's profiler, which counts the orders of the operands. */
    @SuppressWarnings("deprecation") // Nothing else switches these counters on.
    static void profile(boolean gemm, INDArray... operands) {
        if (Nd4j.getExecutioner().getProfilingMode() == OpExecutioner.ProfilingMode.ALL) {
            OpProfiler.getInstance().processBlasCall(gemm, operands);
        }
    }
}
