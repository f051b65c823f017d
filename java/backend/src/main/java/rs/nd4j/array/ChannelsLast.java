package rs.nd4j.array;

import java.util.List;
import java.util.Set;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.compat.Callers;

/**
 * Keeps a network's NCHW images laid out pixel by pixel, as the kernels want them, from one layer to the next. Only
 * arrays in a workspace get these strides, and only those that a layer has just allocated and will not reshape.
 */
public final class ChannelsLast {
    private static final String LAYERS = "org.deeplearning4j.nn.layers.";
    private static final String RELU = "org.nd4j.linalg.activations.impl.ActivationReLU";

    /** These fill each array of rank 4 that they allocate by one copy or op. */
    private static final Set<String> FOLLOWERS = Set.of(
            LAYERS + "ActivationLayer",
            LAYERS + "convolution.DepthwiseConvolution2DLayer",
            LAYERS + "convolution.SeparableConvolution2DLayer",
            LAYERS + "convolution.subsampling.SubsamplingLayer",
            "org.deeplearning4j.nn.graph.vertex.impl.ElementWiseVertex",
            RELU);

    private static final List<String> RELU_LAYER_BACKWARD =
            List.of(RELU + ".backprop", LAYERS + "ActivationLayer.backpropGradient");

    /** The ops of those layers whose first input and first output are images. */
    private static final Set<String> OPS = Set.of(
            "avgpool2d",
            "avgpool2d_bp",
            "depthwise_conv2d",
            "depthwise_conv2d_bp",
            "maxpool2d",
            "maxpool2d_bp",
            "pnormpool2d",
            "pnormpool2d_bp",
            "sconv2d",
            "sconv2d_bp");

    private static volatile boolean enabled;

    private ChannelsLast() {}

    /** From the first layer that has a helper on. */
    public static void enable() {
        enabled = true;
    }

    /** Lays out a new row-major array, before anything is written to it, if it is in a workspace. */
    public static INDArray adopt(INDArray images) {
        if (canAdopt(images)) {
            long[] shape = images.shape();
            ((RustArray) images).setLayout(Layout.strided(images.dataType(), shape, strides(shape), 'c'));
        }
        return images;
    }

    /** Lays out an op's first output as its first input is, if a layer has allocated that. */
    public static void follow(String op, List<INDArray> inputs, INDArray output) {
        if (enabled && !inputs.isEmpty() && OPS.contains(op)) {
            follow(inputs.get(0), output, "exec");
        }
    }

    /** The same for any array that the named method is about to overwrite. */
    static void follow(INDArray source, INDArray target, String method) {
        if (has(source) && canAdopt(target)) {
            adoptFor(Callers.methodsBelow(method, 1).get(0), target);
        }
    }

    /**
     * What {@code dup} returns for such images. A convolution layer copies NHWC images to NCHW before it asks its
     * helper, and at most reads the copy.
     */
    static INDArray dup(RustArray images, char order) {
        String caller = Callers.methodsBelow("dup", 1).get(0);
        if (caller.equals(LAYERS + "convolution.ConvolutionLayer.preOutput")) {
            return images;
        }
        return adoptFor(caller, RustArray.uninitialized(images.dataType(), images.shape(), order))
                .assign(images);
    }

    /**
     * What {@code ulike} returns for such images. An activation layer gives ReLU a copy to overwrite with the gradient,
     * and would have to move any other array to that copy's workspace.
     */
    static RustArray ulike(RustArray images) {
        List<String> callers = Callers.methodsBelow("ulike", 2);
        return callers.equals(RELU_LAYER_BACKWARD) ? images : adoptFor(callers.get(0), images.unspecifiedTwin());
    }

    private static <T extends INDArray> T adoptFor(String caller, T images) {
        if (FOLLOWERS.contains(caller.substring(0, Math.max(0, caller.lastIndexOf('.'))))) {
            adopt(images);
        }
        return images;
    }

    /** Whether these are images with such strides, in a program whose layers may have given them those. */
    static boolean has(INDArray images) {
        if (!enabled || !(images instanceof RustArray) || images.rank() != 4) {
            return false;
        }
        long[] strides = ((RustArray) images).info().getStride();
        return strides[1] == 1 && strides[3] > 1 && strides[2] > strides[3];
    }

    private static boolean canAdopt(INDArray images) {
        return images instanceof RustArray
                && images.rank() == 4
                && images.isAttached()
                && images.ordering() == 'c'
                && images.elementWiseStride() == 1
                && !images.isView()
                && images.size(1) > 1
                && images.size(2) > 1
                && images.size(3) > 1;
    }

    private static long[] strides(long[] shape) {
        long row = shape[3] * shape[1];
        return new long[] {shape[2] * row, 1, row, shape[1]};
    }
}
