package rs.nd4j.onnx;

import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.BatchNorm;
import rs.nd4j.onnx.ir.Emitter;

/** Tells a model's weights from its other constants, which ONNX stores in the same way. */
final class TrainableWeights {
    /** Masks hold an infinity, or the largest number of their type. */
    private static final double LEAST_MASK = 1e30;

    private TrainableWeights() {}

    static List<SDVariable> of(SameDiff model) {
        return model.variables().stream()
                .filter(variable -> variable.isConstant() && isWeight(model, variable))
                .collect(Collectors.toList());
    }

    private static boolean isWeight(SameDiff model, SDVariable constant) {
        INDArray array = constant.getArr();
        if (constant.name().startsWith(Emitter.CONSTANT_PREFIX)
                || !array.isR()
                || array.rank() == 0
                || array.isEmpty()) {
            return false;
        }
        List<String> readers = model.getVariables().get(constant.name()).getInputsForOp();
        return readers != null
                && readers.stream()
                        .noneMatch(reader -> isStatistic(model.getOps().get(reader), constant.name()))
                && array.amaxNumber().doubleValue() < LEAST_MASK;
    }

    private static boolean isStatistic(SameDiffOp reader, String name) {
        return reader.getOp() instanceof BatchNorm
                && reader.getInputsToOp().subList(1, 3).contains(name);
    }
}
