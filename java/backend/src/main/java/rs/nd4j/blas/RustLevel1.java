package rs.nd4j.blas;

import java.util.Arrays;
import org.nd4j.linalg.api.blas.Level1;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce3.Dot;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.Axpy;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/** BLAS level 1: operations on vectors. Arrays of any rank count as vectors of all their elements. */
public final class RustLevel1 implements Level1 {
    @Override
    public double dot(long n, double unused, INDArray x, INDArray y) {
        begin("dot", x, y);
        INDArray left = first(n, x);
        return n == 0
                ? 0
                : Nd4j.exec(new Dot(left, shapedLike(left, first(n, y)))).getDouble(0);
    }

    @Override
    public double nrm2(INDArray x) {
        MatrixSteps.profile(false, x);
        return x.isEmpty() ? 0 : x.norm2Number().doubleValue();
    }

    @Override
    public double asum(INDArray x) {
        MatrixSteps.profile(false, x);
        return x.isEmpty() ? 0 : x.norm1Number().doubleValue();
    }

    @Override
    public int iamax(INDArray x) {
        return index("argamax", x);
    }

    @Override
    public int iamin(INDArray x) {
        return index("argamin", x);
    }

    @Override
    public void swap(INDArray x, INDArray y) {
        begin("swap", x, y);
        INDArray oldX = shapedLike(y, x).dup();
        x.assign(shapedLike(x, y));
        y.assign(oldX);
    }

    @Override
    public void copy(INDArray x, INDArray y) {
        begin("copy", x, y);
        INDArray target = first(x.length(), y);
        target.assign(shapedLike(target, x));
    }

    @Override
    public void axpy(long n, double alpha, INDArray x, INDArray y) {
        begin("axpy", x, y);
        INDArray target = first(n, y);
        Nd4j.exec(new Axpy(shapedLike(target, first(n, x)), target, target, alpha));
    }

    @Override
    public void scal(long n, double alpha, INDArray x) {
        MatrixSteps.profile(false, x);
        if (n != 0) {
            first(n, x).muli(alpha);
        }
    }

    @Override
    public void rot(long n, INDArray x, INDArray y, double cos, double sin) {
        begin("rot", x, y);
        INDArray oldX = first(n, x).dup();
        scal(n, cos, x);
        axpy(n, sin, y, x);
        scal(n, cos, y);
        axpy(n, -sin, oldX, y);
    }

    @Override
    public void rotg(INDArray a, INDArray b, INDArray c, INDArray s) {
        throw new UnsupportedOperationException("No ND4J backend has rotg");
    }

    @Override
    public void rotmg(INDArray d1, INDArray d2, INDArray b1, double b2, INDArray p) {
        throw new UnsupportedOperationException("No ND4J backend has rotmg");
    }

    @Override
    public boolean supportsDataBufferL1Ops() {
        return true;
    }

    @Override
    public double dot(long n, DataBuffer x, int offsetX, int stepX, DataBuffer y, int offsetY, int stepY) {
        return dot(n, 1, vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
    }

    @Override
    public double asum(long n, DataBuffer x, int offset, int step) {
        return asum(vector(n, x, offset, step));
    }

    @Override
    public int iamax(long n, INDArray x, int step) {
        return iamax(vector(n, x.data(), 0, step));
    }

    @Override
    public int iamax(long n, DataBuffer x, int offset, int step) {
        return iamax(vector(n, x, offset, step));
    }

    @Override
    public void copy(long n, DataBuffer x, int offsetX, int stepX, DataBuffer y, int offsetY, int stepY) {
        copy(vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
    }

    @Override
    public void axpy(long n, double alpha, DataBuffer x, int offsetX, int stepX, DataBuffer y, int offsetY, int stepY) {
        axpy(n, alpha, vector(n, x, offsetX, stepX), vector(n, y, offsetY, stepY));
    }

    private static void begin(String routine, INDArray x, INDArray y) {
        MatrixSteps.profile(false, x, y);
        if (x.dataType() != y.dataType()) {
            throw new ND4JIllegalStateException(
                    routine + " needs x and y of the same data type, but got " + x.dataType() + " and " + y.dataType());
        }
    }

    /** Positions count in the array's own order. */
    private static int index(String op, INDArray x) {
        MatrixSteps.profile(false, x);
        INDArray elements = x.reshape(x.ordering(), new long[] {x.length()});
        return Call.to(Registry.named(op)).input(elements).result().getInt(0);
    }

    /** A view of the first n elements, in the order in which they are stored. */
    private static INDArray first(long n, INDArray x) {
        if (n == x.length()) {
            return x;
        }
        if (n < 0 || n > x.length() || x.elementWiseStride() < 1) {
            throw new IllegalArgumentException(
                    "BLAS cannot take " + n + " evenly spaced elements from shape " + Arrays.toString(x.shape()));
        }
        return vector(n, x.data(), 0, x.elementWiseStride());
    }

    private static INDArray shapedLike(INDArray model, INDArray x) {
        return x.equalShapes(model) ? x : x.reshape(model.shape());
    }

    private static INDArray vector(long n, DataBuffer data, long offset, long step) {
        return Nd4j.create(data, new long[] {n}, new long[] {step}, data.offset() + offset, 'c');
    }
}
