package rs.nd4j.onnx.operators;

import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Tensor;

/** Activations. GELU and swish are written in the parts from which a plan recognises them. */
final class ActivationOperators {
    private static final double SELU_ALPHA = 1.67326319217681884765625;
    private static final double SELU_GAMMA = 1.05070102214813232421875;
    private static final double GELU_CUBIC = 0.044715;

    private ActivationOperators() {}

    static void define(OperatorTable table) {
        table.add("Relu", node -> relu(node.input(0)));
        table.add("Sigmoid", node -> node.input(0).apply(Primitive.SIGMOID));
        table.add("Tanh", node -> node.input(0).apply(Primitive.TANH));
        table.add("Softplus", node -> node.input(0).apply(Primitive.SOFTPLUS));
        table.add("Softsign", node -> node.input(0).apply(Primitive.SOFTSIGN));
        table.add("LeakyRelu", node -> node.input(0).apply(Primitive.LEAKY_RELU, node.real("alpha", 0.01)))
                .with("alpha");
        table.add("PRelu", node -> ifPositive(node.input(0), 0, node.input(0).times(node.input(1))));
        table.add(
                        "ThresholdedRelu",
                        node -> ifPositive(
                                node.input(0),
                                node.real("alpha", 1),
                                node.input(0).number(0)))
                .with("alpha");
        table.add("Elu", node -> elu(node.input(0), node.real("alpha", 1))).with("alpha");
        table.add(
                        "Selu",
                        node -> elu(node.input(0), node.real("alpha", SELU_ALPHA))
                                .times(node.real("gamma", SELU_GAMMA)))
                .with("alpha gamma");
        table.add(
                        "Celu",
                        node -> elu(node.input(0).times(1 / node.real("alpha", 1)), 1)
                                .times(node.real("alpha", 1)))
                .with("alpha");
        table.add("HardSigmoid", node -> hardSigmoid(node.input(0), node.real("alpha", 0.2), node.real("beta", 0.5)))
                .with("alpha beta");
        table.add("HardSwish", node -> node.input(0).times(hardSigmoid(node.input(0), 1.0 / 6, 0.5)));
        table.add(
                        "Swish",
                        node -> node.input(0)
                                .times(node.input(0)
                                        .times(node.real("alpha", 1))
                                        .apply(Primitive.SIGMOID)))
                .with("alpha");
        table.add(
                "Mish",
                node -> node.input(0)
                        .times(node.input(0).apply(Primitive.SOFTPLUS).apply(Primitive.TANH)));
        table.add("Gelu", ActivationOperators::gelu).with("approximate");
        table.add("Clip", ActivationOperators::clip).with("min max");
        table.add("Softmax", node -> softmax(node, Primitive.SOFTMAX)).with("axis");
        table.add("LogSoftmax", node -> softmax(node, Primitive.LOG_SOFTMAX)).with("axis");
        table.addMany("Dropout", ActivationOperators::dropout)
                .with("ratio seed")
                .limitedBy("Only for inference, where it passes its input on.");
    }

    static Tensor relu(Tensor x) {
        return x.type.isFPType() ? x.apply(Primitive.RELU, 0) : x.max(x.number(0));
    }

    private static Tensor ifPositive(Tensor x, double threshold, Tensor otherwise) {
        return x.greaterThan(x.number(threshold)).choose(x, otherwise);
    }

    /** The exponential sees no positive number, lest it overflow and spoil the gradient. */
    private static Tensor elu(Tensor x, double alpha) {
        return ifPositive(x, 0, x.min(x.number(0)).apply(Primitive.EXPM1).times(alpha));
    }

    private static Tensor hardSigmoid(Tensor x, double alpha, double beta) {
        return x.times(alpha).plus(beta).apply(Primitive.CLIP, 0, 1);
    }

    private static Tensor gelu(OnnxNode node) {
        Tensor x = node.input(0);
        Tensor curve = node.choice("approximate", "none", "tanh").equals("none")
                ? x.times(Math.sqrt(0.5)).apply(Primitive.ERF)
                : x.plus(x.apply(Primitive.CUBE).times(GELU_CUBIC))
                        .times(Math.sqrt(2 / Math.PI))
                        .apply(Primitive.TANH);
        return x.times(curve.plus(1)).times(0.5);
    }

    private static Tensor clip(OnnxNode node) {
        Tensor x = node.input(0);
        Tensor low = node.has("min") ? x.number(node.real("min", 0)) : node.has(1) ? node.scalar(1) : null;
        Tensor high = node.has("max") ? x.number(node.real("max", 0)) : node.has(2) ? node.scalar(2) : null;
        if (x.type.isFPType() && low != null && high != null && low.is(0) && high.is(6)) {
            return x.apply(Primitive.RELU6, 0);
        }
        Tensor raised = low == null ? x : x.max(low);
        return high == null ? raised : raised.min(high);
    }

    /** Before opset 13, the axis stood for itself and all that follow. */
    private static Tensor softmax(OnnxNode node, Primitive function) {
        Tensor x = node.input(0);
        int axis = node.axis(node.opset < 13 ? 1 : -1);
        boolean flattens = node.opset < 13 && axis < x.rank() - 1;
        Tensor rows = flattens ? Shaping.flatten(x, axis) : x;
        return new Application(function, rows)
                .integers(flattens ? 1 : axis)
                .result(rows.shape())
                .reshape(x.shape());
    }

    private static List<Tensor> dropout(OnnxNode node) {
        Tensor x = node.input(0);
        Refusal.unless(!node.has(2) || node.input(2).is(0), "it is in training mode; export the model for inference");
        return List.of(x, Shaping.broadcastTo(node.program.number(DataType.BOOL, 1), x.shape()));
    }
}
