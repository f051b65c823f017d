package rs.nd4j.layers;

import java.util.Map;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.activations.impl.ActivationReLU6;
import org.nd4j.linalg.activations.impl.ActivationSigmoid;
import org.nd4j.linalg.activations.impl.ActivationSwish;
import org.nd4j.linalg.activations.impl.ActivationTanH;

/** The activations that a kernel can apply as it stores its sums, in the order of Rust's {@code Activation}. */
enum FusedActivation {
    IDENTITY,
    RELU,
    RELU6,
    SIGMOID,
    TANH,
    SWISH;

    private static final Map<Class<?>, FusedActivation> BY_CLASS = Map.of(
            ActivationIdentity.class, IDENTITY,
            ActivationReLU.class, RELU,
            ActivationReLU6.class, RELU6,
            ActivationSigmoid.class, SIGMOID,
            ActivationTanH.class, TANH,
            ActivationSwish.class, SWISH);

    private static final IActivation PLAIN_RELU = new ActivationReLU();

    /** Null for any other function, for a subclass, and for a ReLU with a limit, a threshold or a slope. */
    static FusedActivation of(IActivation function) {
        FusedActivation fused = BY_CLASS.get(function.getClass());
        return fused == RELU && !PLAIN_RELU.equals(function) ? null : fused;
    }
}
