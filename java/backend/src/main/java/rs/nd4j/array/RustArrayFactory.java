package rs.nd4j.array;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.blas.RustBlas;
import rs.nd4j.blas.RustLapack;
import rs.nd4j.blas.RustLevel1;
import rs.nd4j.blas.RustLevel2;
import rs.nd4j.blas.RustLevel3;
import rs.nd4j.call.OutputFactory;
import rs.nd4j.npy.Npy;
import rs.nd4j.npy.Npz;

/** {@code Nd4j.factory()}. Its superclasses create arrays, and every other job is handed to a class of its own. */
public final class RustArrayFactory extends JavaArrayFactory implements OutputFactory {
    /**
     * Called by ND4J as it starts.
     *
     * @param type the default floating point type
     * @param order the default order, {@code 'c'} or {@code 'f'}
     */
    public RustArrayFactory(DataType type, char order) {
        super(type, order);
    }

    @Override
    public INDArray createOutput(DataType type, long[] shape, char ordering) {
        return RustArray.uninitialized(type, shape, ordering);
    }

    @Override
    public void createBlas() {
        blas = new RustBlas();
    }

    @Override
    public void createLevel1() {
        level1 = new RustLevel1();
    }

    @Override
    public void createLevel2() {
        level2 = new RustLevel2();
    }

    @Override
    public void createLevel3() {
        level3 = new RustLevel3();
    }

    @Override
    public void createLapack() {
        lapack = new RustLapack();
    }

    @Override
    public INDArray concat(int dimension, INDArray... arrays) {
        return Combining.concat(dimension, arrays);
    }

    @Override
    public INDArray specialConcat(int dimension, INDArray... arrays) {
        return Combining.concat(dimension, arrays);
    }

    @Override
    public INDArray toFlattened(char ordering, Collection<INDArray> arrays) {
        return Combining.flatten(ordering, arrays.toArray(new INDArray[0]));
    }

    @Override
    public INDArray accumulate(INDArray target, INDArray... arrays) {
        return Combining.accumulate(target, arrays);
    }

    @Override
    public INDArray average(INDArray target, INDArray[] arrays) {
        return Combining.average(target, arrays);
    }

    @Override
    public INDArray average(INDArray target, Collection<INDArray> arrays) {
        return Combining.average(target, arrays.toArray(new INDArray[0]));
    }

    @Override
    public INDArray average(INDArray[] arrays) {
        return Combining.average(arrays);
    }

    @Override
    public INDArray average(Collection<INDArray> arrays) {
        return Combining.average(arrays.toArray(new INDArray[0]));
    }

    @Override
    public INDArray[] tear(INDArray array, int... dimensions) {
        return Rearranging.tear(array, dimensions);
    }

    @Override
    public INDArray pullRows(INDArray source, int sourceDimension, int[] indexes, char ordering) {
        return Rearranging.pullRows(source, null, sourceDimension, longs(indexes), ordering);
    }

    @Override
    public INDArray pullRows(INDArray source, int sourceDimension, long[] indexes) {
        return Rearranging.pullRows(source, null, sourceDimension, indexes, order);
    }

    @Override
    public INDArray pullRows(INDArray source, INDArray destination, int sourceDimension, int[] indexes) {
        return Rearranging.pullRows(source, destination, sourceDimension, longs(indexes), order);
    }

    @Override
    public void shuffle(INDArray array, Random random, int... dimensions) {
        shuffle(Collections.singletonList(array), random, dimensions);
    }

    @Override
    public void shuffle(Collection<INDArray> arrays, Random random, int... dimensions) {
        shuffle(new ArrayList<>(arrays), random, Collections.singletonList(dimensions));
    }

    @Override
    public void shuffle(List<INDArray> arrays, Random random, List<int[]> dimensions) {
        Shuffling.shuffle(arrays, random, dimensions);
    }

    @Override
    public INDArray sort(INDArray array, boolean descending) {
        return Rearranging.sortAll(array, descending);
    }

    @Override
    public INDArray sort(INDArray array, boolean descending, int... dimensions) {
        return Rearranging.sort(array, descending, dimensions);
    }

    @Override
    public INDArray sortCooIndices(INDArray array) {
        throw new UnsupportedOperationException("ND4J has no sparse arrays, so there are no COO indices to sort");
    }

    @Override
    public INDArray convertDataEx(DataTypeEx from, INDArray source, DataTypeEx to) {
        return Conversions.convertInPlace(from, source, to);
    }

    @Override
    public DataBuffer convertDataEx(DataTypeEx from, DataBuffer source, DataTypeEx to) {
        return Conversions.convert(from, source, to);
    }

    @Override
    public void convertDataEx(DataTypeEx from, DataBuffer source, DataTypeEx to, DataBuffer target) {
        Conversions.convert(from, source, to, target);
    }

    @Override
    public void convertDataEx(DataTypeEx from, Pointer source, DataTypeEx to, DataBuffer target) {
        Conversions.convert(from, source, to, target);
    }

    @Override
    public void convertDataEx(DataTypeEx from, Pointer source, DataTypeEx to, Pointer target, long length) {
        Conversions.convert(from, source, to, target, length);
    }

    @Override
    public Pointer convertToNumpy(INDArray array) {
        return Npy.write(array);
    }

    @Override
    public INDArray createFromNpyPointer(Pointer pointer) {
        return Npy.read(pointer);
    }

    @Override
    public INDArray createFromNpyHeaderPointer(Pointer pointer) {
        return Npy.read(pointer);
    }

    @Override
    public INDArray createFromNpyFile(File file) {
        return Npy.read(file);
    }

    @Override
    public Map<String, INDArray> createFromNpzFile(File file) throws IOException {
        return Npz.read(file);
    }
}
