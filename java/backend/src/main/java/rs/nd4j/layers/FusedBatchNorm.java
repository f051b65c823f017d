package rs.nd4j.layers;

import java.util.Map;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.normalization.BatchNormalizationHelper;
import org.deeplearning4j.nn.params.BatchNormalizationParamInitializer;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/** The helper of one batch normalisation layer. The layer itself keeps the running statistics. */
public class FusedBatchNorm implements BatchNormalizationHelper {
    private static final NativeOp FORWARD = Registry.internal("batch_norm_layer");
    private static final NativeOp BACKWARD = Registry.internal("batch_norm_layer_bp");

    /** What the last forward pass normalised by, in DOUBLE. */
    private INDArray mean;

    private INDArray variance;
    private boolean areOfBatch;

    /** Called by the class that {@link HelperLoader} defines. */
    public FusedBatchNorm() {}

    @Override
    public boolean checkSupported() {
        return true;
    }

    @Override
    public boolean checkSupported(double epsilon, boolean fixedGainAndOffset) {
        return !fixedGainAndOffset;
    }

    @Override
    public Map<String, Long> helperMemoryUse() {
        return Map.of("statistics", mean == null ? 0 : 2 * mean.length() * Double.BYTES);
    }

    @Override
    public INDArray preOutput(
            INDArray x,
            boolean training,
            long[] shape,
            INDArray gain,
            INDArray offset,
            INDArray runningMean,
            INDArray runningVariance,
            double decay,
            double epsilon,
            CNN2DFormat format,
            LayerWorkspaceMgr workspaces) {
        if (x.rank() != 4 || x.isEmpty() || gain.wasClosed()) {
            return null;
        }
        return HelperFailure.reported(() -> {
            if (mean == null) {
                allocateStatistics(runningMean.shape());
            }
            INDArray result = Images.like(x, format, ArrayType.ACTIVATIONS, workspaces);
            Call call = Call.to(FORWARD).inputs(x, gain, offset);
            if (!training) {
                call.inputs(runningMean, runningVariance);
            }
            call.intArg(channelAxis(x, format)).floatArg(epsilon);
            call.output(result).output(mean).output(variance).run();
            areOfBatch = training;
            return result;
        });
    }

    @Override
    public Pair<Gradient, INDArray> backpropGradient(
            INDArray x,
            INDArray outputGradient,
            long[] shape,
            INDArray gain,
            INDArray offset,
            INDArray gainGradient,
            INDArray offsetGradient,
            double epsilon,
            CNN2DFormat format,
            LayerWorkspaceMgr workspaces) {
        if (x.rank() != 4 || x.isEmpty() || !areOfBatch) {
            return null;
        }
        return HelperFailure.reported(() -> {
            INDArray inputGradient = Images.like(x, format, ArrayType.ACTIVATION_GRAD, workspaces);
            Call.to(BACKWARD)
                    .inputs(x, outputGradient, gain, mean, variance)
                    .intArg(channelAxis(x, format))
                    .floatArg(epsilon)
                    .output(inputGradient)
                    .output(gainGradient)
                    .output(offsetGradient)
                    .run();
            Gradient gradient = new DefaultGradient();
            gradient.setGradientFor(BatchNormalizationParamInitializer.GAMMA, gainGradient);
            gradient.setGradientFor(BatchNormalizationParamInitializer.BETA, offsetGradient);
            return new Pair<>(gradient, inputGradient);
        });
    }

    @Override
    public INDArray getMeanCache(DataType type) {
        return mean.castTo(type);
    }

    /** A copy, as the layer may add to it. */
    @Override
    public INDArray getVarCache(DataType type) {
        return type == variance.dataType() ? variance.dup() : variance.castTo(type);
    }

    @SuppressWarnings("try")
    private void allocateStatistics(long[] shape) {
        try (MemoryWorkspace none = Nd4j.getMemoryManager().scopeOutOfWorkspaces()) {
            variance = Nd4j.createUninitialized(DataType.DOUBLE, shape);
            mean = Nd4j.createUninitialized(DataType.DOUBLE, shape);
        }
    }

    /** Going forward, the layer turns a matrix into NCHW images whatever its format. */
    private int channelAxis(INDArray x, CNN2DFormat format) {
        return format == CNN2DFormat.NHWC && x.size(3) == mean.length() ? 3 : 1;
    }
}
