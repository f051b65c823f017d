package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;

/** Convolutions, pooling, and the other ops that slide a window over images. */
final class ConvolutionRules {
    private ConvolutionRules() {}

    static void addTo(Rules rules) {
        rules.addTwin("conv1d conv2d conv3dnew depthwise_conv2d deconv2d deconv3d im2col col2im");
        rules.addTwin("maxpool2d avgpool2d pnormpool2d maxpool3dnew avgpool3dnew");
        rules.add(
                "sconv2d",
                op -> op.call("sconv2d_bp", op.x(), op.gradient())
                        .inputs(op.inputsFrom(1))
                        .resultsLike(op.inputs()));
        rules.add("deconv2d_tf", ConvolutionRules::transposedToShape);
        rules.addForFirst(
                "max_pool_with_argmax",
                op -> op.call("maxpool2d_bp", op.x(), op.gradient()).result());
        rules.addForFirst("upsampling2d", op -> upsampling(op, 2));
        rules.addForFirst("upsampling3d", op -> upsampling(op, 3));
    }

    /** The op is the gradient of {@code conv2d} for its images, so images and gradient change places. */
    private static List<Value> transposedToShape(Node op) {
        Value weights = op.input(1);
        Value images = op.input(2);
        return each(
                null,
                op.call("conv2d_bp", op.gradient(), weights, images)
                        .resultsLike(List.of(images, weights))
                        .get(1),
                op.call("conv2d", op.gradient(), weights).result());
    }

    /** The twin takes only the flag that follows the factors. */
    private static Value upsampling(Node op, int axes) {
        return Step.of(op.kernel().name() + "_bp", op.x(), op.gradient())
                .integers(op.integer(axes, 0))
                .result();
    }
}
