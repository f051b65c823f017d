package rs.nd4j.tests.gradient;

import java.util.Arrays;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Svd;
import org.nd4j.linalg.factory.Nd4j;

final class LinearAlgebraCases {
    private static final long[][] SHAPES = {{2, 3, 3}, {4, 2}, {2, 4}};

    private LinearAlgebraCases() {}

    static void addTo(Cases cases) {
        diagonals(cases);
        systems(cases);
        decompositions(cases);
    }

    private static void diagonals(Cases cases) {
        cases.add("diag", s -> s.sd.math.diag(s.any(3)));
        cases.add("diag of a matrix", s -> s.sd.math.diag(s.any(2, 3)));
        cases.add("diagPart", s -> s.sd.math.diagPart(s.any(2, 3, 2, 3)));
        cases.add("matrix_diag", s -> s.imported("matrix_diag", s.any(2, 3)));
        cases.add("matrix_diag_part", s -> s.imported("matrix_diag_part", s.any(2, 3, 2)));
        cases.add("setDiag", s -> s.sd.math.setDiag(s.any(2, 3, 2), s.any(2, 2)));
        cases.add("trace", s -> s.sd.math.trace(s.any(2, 3, 2)));
        cases.add("trace of one matrix", s -> s.sd.math.trace(s.any(3, 3)));
        cases.add("triu", s -> s.sd.linalg.triu(s.any(3, 4), 1));
        cases.add("matrixBandPart", s -> s.sd.linalg.matrixBandPart(s.any(4, 4), 1, 0)[0]);
    }

    private static void systems(Cases cases) {
        cases.add("matrixInverse", s -> s.sd.math.matrixInverse(regular(s)));
        cases.add("matrixDeterminant", s -> s.sd.math.matrixDeterminant(regular(s)));
        cases.add("log_matrix_determinant", s -> s.imported("log_matrix_determinant", regular(s)));
        cases.add("logdet", s -> s.sd.linalg.logdet(definite(s)));
        for (boolean adjoint : new boolean[] {false, true}) {
            cases.add("solve " + adjoint, s -> s.sd.linalg.solve(regular(s), s.any(3, 2), adjoint));
            for (boolean lower : new boolean[] {false, true}) {
                cases.add(
                        "triangularSolve " + lower + " " + adjoint,
                        s -> s.sd.linalg.triangularSolve(regular(s), s.any(2, 3, 2), lower, adjoint));
            }
        }
        for (double ridge : new double[] {0, 0.3}) {
            cases.add("lstsq tall " + ridge, s -> s.sd.linalg.lstsq(s.any(2, 5, 2), s.any(5, 3), ridge));
            cases.add("lstsq wide " + ridge, s -> s.sd.linalg.lstsq(s.any(2, 5), s.any(2, 3), ridge));
        }
    }

    private static void decompositions(Cases cases) {
        cases.add("cholesky", s -> s.sd.linalg.cholesky(definite(s)));
        cases.add("lu", s -> s.sd.linalg.lu(s.sd.reverse(regular(s), 1)));
        for (long[] shape : SHAPES) {
            String of = " of " + Arrays.toString(shape);
            cases.add("qr" + of, s -> s.all(s.sd.linalg.qr(s.any(shape))));
            cases.add("full R" + of, s -> s.sd.linalg.qr(s.any(shape), true)[1]);
            cases.add("singular values" + of, s -> s.sd.linalg.svd(s.any(shape), true, false));
            // The squares do not depend on the signs, which are arbitrary.
            cases.add(
                    "svd" + of,
                    s -> s.sd.math.square(s.all(new Svd(s.sd, s.any(shape), false, true).outputVariables())));
        }
    }

    /** Two matrices with dominant diagonals. */
    private static SDVariable regular(Sample s) {
        return s.any(2, 3, 3)
                .add(s.sd.constant(Nd4j.eye(3).castTo(DataType.DOUBLE).mul(5)));
    }

    private static SDVariable definite(Sample s) {
        SDVariable factor = regular(s);
        return s.sd.mmul(factor, factor, true, false, false);
    }
}
