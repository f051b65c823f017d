package rs.nd4j.array;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.Registry;

/** The factory's ways to make one array out of several. */
final class Combining {
    private Combining() {}

    static INDArray concat(int axis, INDArray[] arrays) {
        requireSome("concat", arrays);
        if (arrays.length == 1) {
            return arrays[0];
        }
        return Call.to(Registry.named("concat")).inputs(arrays).intArg(axis).result();
    }

    static INDArray flatten(char order, INDArray[] arrays) {
        if (arrays.length == 0) {
            throw new IllegalArgumentException("toFlattened needs at least one array");
        }
        return Call.to(Registry.named("flatten")).inputs(arrays).intArg(order).result();
    }

    /** Adds the arrays to what the target already holds. */
    static INDArray accumulate(INDArray target, INDArray[] arrays) {
        requireSome("accumulate", arrays);
        INDArray[] terms = shapedLike(target, arrays, "accumulate");
        Call.to(Registry.named("mergeadd"))
                .input(target)
                .inputs(terms)
                .output(target)
                .run();
        return target;
    }

    static INDArray average(INDArray[] arrays) {
        requireSome("average", arrays);
        return average(arrays[0].ulike(), arrays);
    }

    /** Replaces each array by the average, and stores it in the target too unless that is null. */
    static INDArray average(INDArray target, INDArray[] arrays) {
        requireSome("average", arrays);
        INDArray mean = target == null ? arrays[0] : target;
        for (INDArray array : arrays) {
            if (array.dataType() != arrays[0].dataType()) {
                throw new IllegalArgumentException("average needs arrays of one data type, but got "
                        + arrays[0].dataType() + " and " + array.dataType());
            }
        }
        INDArray[] terms = shapedLike(mean, arrays, "average");
        Call.to(Registry.named("mergeavg")).inputs(terms).output(mean).run();
        for (INDArray array : arrays) {
            if (array != mean) {
                array.assign(mean.reshape(array.shape()));
            }
        }
        return target;
    }

    private static INDArray[] shapedLike(INDArray model, INDArray[] arrays, String method) {
        INDArray[] shaped = new INDArray[arrays.length];
        for (int i = 0; i < arrays.length; i++) {
            if (arrays[i].length() != model.length()) {
                throw new ND4JIllegalStateException(method + " needs arrays of " + model.length()
                        + " elements each, but array " + i + " has " + arrays[i].length());
            }
            shaped[i] = arrays[i].equalShapes(model) ? arrays[i] : arrays[i].reshape(model.shape());
        }
        return shaped;
    }

    private static void requireSome(String method, INDArray[] arrays) {
        if (arrays == null || arrays.length == 0) {
            throw new ND4JIllegalStateException(method + " needs at least one array");
        }
    }
}
