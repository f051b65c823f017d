package rs.nd4j.mend.gradient;

import java.util.List;
import java.util.function.UnaryOperator;
import org.nd4j.linalg.factory.Nd4j;

/** Resizing, cropping and colours. Boxes and amounts that are inputs have no gradient. */
final class ImageRules {
    private ImageRules() {}

    static void addTo(Rules rules) {
        rules.addForFirst(
                "resize_nearest_neighbor resize_bilinear resize_bicubic resize_area image_resize",
                op -> op.call(op.kernel().name() + "_bp", op.x(), op.gradient()).result());
        rules.add(
                "crop_and_resize",
                op -> List.of(op.call("crop_and_resize_bp")
                        .inputs(op.inputs())
                        .inputs(op.gradient())
                        .result()));
        rules.add("extract_image_patches", Rearrangement::ofFirst);

        rules.addForFirst("rgb_to_yiq yiq_to_rgb rgb_to_yuv yuv_to_rgb", op -> {
            requireChannelsLast(op);
            Value mix = op.again(op.graph.constant(Nd4j.eye(3)).castTo(op.x().type()))
                    .result();
            return Matrices.outer(op.gradient(), mix);
        });
        rules.addTwin("rgb_to_hsv hsv_to_rgb");
        rules.add("adjust_hue", op -> throughHsv(op, UnaryOperator.identity()));
        rules.add("adjust_saturation", op -> throughHsv(op, gradient -> gradient.times(saturationSlope(op))));
        // The op is linear, and its matrix is symmetric.
        rules.add(
                "adjust_contrast_v2",
                op -> List.of(op.again(op.gradient()).inputs(op.inputsFrom(1)).result()));
    }

    private static void requireChannelsLast(Node op) {
        op.require(op.integer(0, -1) == -1, "with an axis of channels other than -1");
    }

    /** For an op that converts to HSV, adjusts that, and converts back. */
    private static List<Value> throughHsv(Node op, UnaryOperator<Value> throughAdjustment) {
        requireChannelsLast(op);
        Value forAdjusted = op.y().apply("rgb_to_hsv").apply("hsv_to_rgb_bp", op.gradient());
        return List.of(op.x().apply("rgb_to_hsv_bp", throughAdjustment.apply(forAdjusted)));
    }

    /** The factor where the saturation stays from 0 to 1, and 1 for the hue and the value. */
    private static Value saturationSlope(Node op) {
        Value factor = op.inputs().size() > 1 ? op.input(1) : op.graph.real(op.real(0, 1));
        Value scaled = op.x().apply("rgb_to_hsv").times(factor);
        Value unclipped = scaled.atLeast(scaled.squared());
        Value isSaturation = op.graph.constant(Nd4j.createFromArray(0.0, 1.0, 0.0));
        return unclipped.times(factor).plus(-1).times(isSaturation).plus(1);
    }
}
