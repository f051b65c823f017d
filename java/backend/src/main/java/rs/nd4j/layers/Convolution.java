package rs.nd4j.layers;

import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.ConvolutionMode;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.call.Call;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/** The operands and the geometry of one pass through a convolution layer. */
final class Convolution {
    private static final NativeOp FORWARD = Registry.internal("activated_conv2d");
    private static final NativeOp BACKWARD = Registry.named("conv2d_bp");
    private static final int FILTERS_FIRST = 1;

    final INDArray images;
    final INDArray weights;
    final CNN2DFormat format;

    /** Null for a layer without one. */
    private final INDArray bias;

    private final int[] strides;
    private final int[] padding;
    private final int[] dilation;
    private final boolean same;

    Convolution(
            INDArray images,
            INDArray weights,
            INDArray bias,
            int[] strides,
            int[] padding,
            int[] dilation,
            ConvolutionMode mode,
            CNN2DFormat format) {
        this.images = images;
        this.weights = weights;
        this.bias = bias;
        this.strides = strides;
        this.padding = padding;
        this.dilation = dilation;
        this.same = mode == ConvolutionMode.Same;
        this.format = format;
    }

    long[] outputShape() {
        return forward(FusedActivation.IDENTITY).plan().get(0).getShape();
    }

    INDArray into(INDArray result, FusedActivation activation) {
        forward(activation).output(result).run();
        return result;
    }

    /** The last output is left alone without a bias. */
    void gradients(INDArray gradient, INDArray forImages, INDArray forWeights, INDArray forBias) {
        Call call = withOperands(Call.to(BACKWARD))
                .input(gradient)
                .output(forImages)
                .output(forWeights);
        (bias == null ? call : call.output(forBias)).run();
    }

    private Call forward(FusedActivation activation) {
        return withOperands(Call.to(FORWARD).intArg(activation.ordinal()));
    }

    private Call withOperands(Call call) {
        call.inputs(images, weights).intArgs(weights.size(2), weights.size(3));
        call.intArgs(strides[0], strides[1], padding[0], padding[1], dilation[0], dilation[1]);
        call.intArgs(same ? 1 : 0, format == CNN2DFormat.NHWC ? 1 : 0, FILTERS_FIRST);
        return bias == null ? call : call.input(bias);
    }
}
