package rs.nd4j.blas;

import org.nd4j.linalg.factory.BaseBlasWrapper;

/** {@code Nd4j.getBlasWrapper()}. The inherited methods reach the three levels through the array factory. */
public final class RustBlasWrapper extends BaseBlasWrapper {
    /** Called by ND4J as it starts. */
    public RustBlasWrapper() {}
}
