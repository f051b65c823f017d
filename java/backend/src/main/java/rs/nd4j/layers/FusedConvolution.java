package rs.nd4j.layers;

import java.util.Map;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.AlgoMode;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.BwdDataAlgo;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.BwdFilterAlgo;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer.FwdAlgo;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.convolution.ConvolutionHelper;
import org.deeplearning4j.nn.layers.convolution.ConvolutionLayer;
import org.deeplearning4j.nn.params.ConvolutionParamInitializer;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.shape.Shape;
import rs.nd4j.call.Scopes;
import rs.nd4j.compat.Callers;
import rs.nd4j.memory.Region;
import rs.nd4j.memory.RustBuffer;

/**
 * The helper of one {@link ConvolutionLayer}.
 *
 * <p>Going forward, the layer asks for the sums and only then names its activation, so the work waits for that second
 * call. Going backward, it asks for the sums again, just for the activation's slope; where the forward result has the
 * same slope, it gets that.
 */
public class FusedConvolution implements ConvolutionHelper {
    private static final String LAYER = ConvolutionLayer.class.getName();

    /** Between {@link #preOutput} and {@link #activate}. */
    private Convolution waiting;

    /** Between the two passes of a training step. */
    private Result last;

    /** Called by the class that {@link HelperLoader} defines. */
    public FusedConvolution() {}

    @Override
    public boolean checkSupported() {
        return true;
    }

    @Override
    public Map<String, Long> helperMemoryUse() {
        return Map.of();
    }

    @Override
    public INDArray preOutput(
            INDArray input,
            INDArray weights,
            INDArray bias,
            int[] kernel,
            int[] strides,
            int[] pad,
            AlgoMode algorithmMode,
            FwdAlgo algorithm,
            ConvolutionMode mode,
            int[] dilation,
            CNN2DFormat format,
            LayerWorkspaceMgr workspaces) {
        Result previous = last;
        last = null;
        waiting = null;
        if (!supports(input, mode) || weights.wasClosed()) {
            return null;
        }
        Convolution convolution = new Convolution(input, weights, bias, strides, pad, dilation, mode, format);
        return HelperFailure.reported(() -> {
            String asker = Callers.methodBelow(LAYER, "preOutput");
            if (asker.equals(LAYER + ".preOutput4d") && previous != null && previous.standsForSumsOf(convolution)) {
                return previous.activations;
            }
            INDArray sums = workspaces.createUninitialized(
                    ArrayType.ACTIVATIONS, weights.dataType(), convolution.outputShape(), 'c');
            if (asker.equals(LAYER + ".activate") && goesStraightToActivate(sums, workspaces)) {
                waiting = convolution;
                return sums;
            }
            return convolution.into(Images.forKernels(sums, format), FusedActivation.IDENTITY);
        });
    }

    @Override
    public INDArray activate(INDArray sums, IActivation function, boolean training) {
        Convolution convolution = waiting;
        waiting = null;
        if (convolution == null) {
            return null;
        }
        return HelperFailure.reported(() -> {
            INDArray result = Images.forKernels(sums, convolution.format);
            FusedActivation fused = FusedActivation.of(function);
            if (fused == null) {
                return function.getActivation(convolution.into(result, FusedActivation.IDENTITY), training);
            }
            convolution.into(result, fused);
            last = training ? new Result(convolution, fused, result) : null;
            return result;
        });
    }

    @Override
    public Pair<Gradient, INDArray> backpropGradient(
            INDArray input,
            INDArray weights,
            INDArray bias,
            INDArray delta,
            int[] kernel,
            int[] strides,
            int[] pad,
            INDArray biasGradient,
            INDArray weightGradient,
            IActivation function,
            AlgoMode algorithmMode,
            BwdFilterAlgo filterAlgorithm,
            BwdDataAlgo dataAlgorithm,
            ConvolutionMode mode,
            int[] dilation,
            CNN2DFormat format,
            LayerWorkspaceMgr workspaces) {
        // Only the layer's own path drops noisy weights afterwards, so that the next step draws new ones.
        if (!supports(input, mode) || isNoisy(weights) || bias != null && isNoisy(bias)) {
            return null;
        }
        return HelperFailure.reported(() -> {
            INDArray inputGradient = Images.like(input, format, ArrayType.ACTIVATION_GRAD, workspaces);
            new Convolution(input, weights, bias, strides, pad, dilation, mode, format)
                    .gradients(delta, inputGradient, weightGradient, biasGradient);
            Gradient gradient = new DefaultGradient();
            if (bias != null) {
                gradient.setGradientFor(ConvolutionParamInitializer.BIAS_KEY, biasGradient);
            }
            gradient.setGradientFor(ConvolutionParamInitializer.WEIGHT_KEY, weightGradient, 'c');
            return new Pair<>(gradient, inputGradient);
        });
    }

    private static boolean supports(INDArray input, ConvolutionMode mode) {
        return mode != ConvolutionMode.Causal && !input.isEmpty();
    }

    /** A network's own parameters are views of one array. */
    private static boolean isNoisy(INDArray parameter) {
        return !parameter.isView();
    }

    /** The layer copies the sums first if it has a cache, and keeps some layouts from its helper. */
    private static boolean goesStraightToActivate(INDArray sums, LayerWorkspaceMgr workspaces) {
        boolean mayCache =
                workspaces.hasConfiguration(ArrayType.FF_CACHE) && workspaces.isWorkspaceOpen(ArrayType.FF_CACHE);
        return !mayCache && Shape.strideDescendingCAscendingF(sums);
    }

    /** What a forward pass gave. */
    private static final class Result {
        private final Convolution source;
        private final FusedActivation activation;
        private final INDArray activations;
        private final Region memory;
        private final int writes;

        Result(Convolution source, FusedActivation activation, INDArray activations) {
            this.source = source;
            this.activation = activation;
            this.activations = activations;
            memory = RustBuffer.cast(activations.data()).region();
            writes = memory.writes();
        }

        /** The next layer's dropout may have overwritten it. */
        boolean standsForSumsOf(Convolution convolution) {
            boolean hasSameSlope = activation == FusedActivation.IDENTITY
                    || activation == FusedActivation.RELU && memory.isUnchangedSince(writes);
            return hasSameSlope
                    && convolution.images == source.images
                    && convolution.weights == source.weights
                    && Scopes.isUsable(activations);
        }
    }
}
