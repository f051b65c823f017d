package rs.nd4j.random;

import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.random.impl.GaussianDistribution;
import org.nd4j.linalg.api.ops.random.impl.UniformDistribution;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.factory.Nd4j;

/** The methods of a generator that return arrays. Fractions come in ND4J's default type, whatever the method's name. */
abstract class ArrayRandom implements Random {
    @Override
    public INDArray nextGaussian(int[] shape) {
        return nextGaussian(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextGaussian(long[] shape) {
        return nextGaussian(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextGaussian(char order, int[] shape) {
        return nextGaussian(order, ArrayUtil.toLongArray(shape));
    }

    @Override
    public INDArray nextGaussian(char order, long[] shape) {
        return Nd4j.getExecutioner().exec(new GaussianDistribution(Nd4j.createUninitialized(shape, order), 0, 1), this);
    }

    @Override
    public INDArray nextDouble(int[] shape) {
        return nextDouble(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextDouble(long[] shape) {
        return nextDouble(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextDouble(char order, int[] shape) {
        return nextDouble(order, ArrayUtil.toLongArray(shape));
    }

    @Override
    public INDArray nextDouble(char order, long[] shape) {
        return Nd4j.getExecutioner().exec(new UniformDistribution(Nd4j.createUninitialized(shape, order), 0, 1), this);
    }

    @Override
    public INDArray nextFloat(int[] shape) {
        return nextFloat(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextFloat(long[] shape) {
        return nextFloat(Nd4j.order(), shape);
    }

    @Override
    public INDArray nextFloat(char order, int[] shape) {
        return nextFloat(order, ArrayUtil.toLongArray(shape));
    }

    @Override
    public INDArray nextFloat(char order, long[] shape) {
        return nextDouble(order, shape);
    }

    @Override
    public INDArray nextInt(int[] shape) {
        return nextInt(ArrayUtil.toLongArray(shape));
    }

    @Override
    public INDArray nextInt(long[] shape) {
        return integers(shape, this::nextInt);
    }

    @Override
    public INDArray nextInt(int bound, int[] shape) {
        return nextInt(bound, ArrayUtil.toLongArray(shape));
    }

    @Override
    public INDArray nextInt(int bound, long[] shape) {
        return integers(shape, () -> nextInt(bound));
    }

    @Override
    public void close() {}

    private static INDArray integers(long[] shape, IntSupplier source) {
        long count = shape.length == 0 ? 1 : ArrayUtil.prodLong(shape);
        return Nd4j.create(IntStream.generate(source).limit(count).toArray(), shape, DataType.INT32);
    }
}
