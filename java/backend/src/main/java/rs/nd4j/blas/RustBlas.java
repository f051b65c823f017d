package rs.nd4j.blas;

import org.nd4j.linalg.api.blas.Blas;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.ffi.Natives;

/** The settings of "the BLAS library". Matrix products share one thread pool with every other op. */
public final class RustBlas implements Blas {
    @Override
    public int getMaxThreads() {
        return Natives.threads();
    }

    @Override
    public void setMaxThreads(int threads) {
        Nd4j.getEnvironment().setMaxThreads(threads);
    }

    @Override
    public Vendor getBlasVendor() {
        return Vendor.UNKNOWN;
    }

    @Override
    public int getBlasVendorId() {
        return getBlasVendor().ordinal();
    }
}
