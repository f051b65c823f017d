/**
 * BLAS and LAPACK, built on views and ops.
 *
 * <p>A matrix means what its indices say, whatever its order and strides, so the {@code order} arguments are ignored.
 * nd4j-native agrees for dense 'f' arrays; outside {@code gemm} and {@code gemv} it reads any other array's memory as
 * if it were one of those.
 */
package rs.nd4j.blas;
