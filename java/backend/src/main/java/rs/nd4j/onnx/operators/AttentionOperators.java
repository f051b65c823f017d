package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.function.IntFunction;
import org.nd4j.linalg.api.buffer.DataType;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** The parts of transformers that have operators of their own since opset 23. */
final class AttentionOperators {
    private static final int MASK = 3;
    private static final int PAST_KEYS = 4;
    private static final int PAST_VALUES = 5;
    private static final int UNPADDED_LENGTHS = 6;

    private AttentionOperators() {}

    static void define(OperatorTable table) {
        table.addMany("Attention", AttentionOperators::attention)
                .with("is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision")
                .limitedBy("Without the input `nonpad_kv_seqlen` and the output `qk_matmul_output`.");
        table.add("RotaryEmbedding", AttentionOperators::rotate).with("interleaved num_heads rotary_embedding_dim");
    }

    /** By batch, head, token and feature. */
    private static Tensor byHead(OnnxNode node, int input, String heads) {
        Tensor x = node.input(input);
        if (x.rank() == 4) {
            return x;
        }
        Size count = Size.of(node.attribute(heads).integer());
        return Shaping.swapAxes(x.reshape(x.size(0), x.size(1), count, x.size(2).floorDiv(count)), 1, 2);
    }

    /** In the form of the node's first input. */
    private static Tensor merged(OnnxNode node, Tensor heads) {
        return node.input(0).rank() == 4
                ? heads
                : Shaping.swapAxes(heads, 1, 2)
                        .reshape(heads.size(0), heads.size(2), heads.size(1).times(heads.size(3)));
    }

    private static Tensor withPast(OnnxNode node, int input, int past) {
        Tensor present = byHead(node, input, "kv_num_heads");
        return node.has(past) ? Shaping.concat(List.of(node.input(past), present), 2) : present;
    }

    /** Several heads of queries may share one of keys and values. */
    private static Tensor shared(Tensor x, Size heads) {
        if (x.size(1).equals(heads)) {
            return x;
        }
        Size[] grouped = x.shapeWith(1, x.size(1), heads.floorDiv(x.size(1)));
        return Shaping.broadcastTo(Shaping.unsqueeze(x, 2), grouped).reshape(x.shapeWith(1, heads));
    }

    private static List<Tensor> attention(OnnxNode node) {
        Refusal.unless(!node.has(UNPADDED_LENGTHS), "its input nonpad_kv_seqlen is not supported");
        Tensor queries = byHead(node, 0, "q_num_heads");
        Tensor keys = withPast(node, 1, PAST_KEYS);
        Tensor values = withPast(node, 2, PAST_VALUES);
        Size heads = queries.size(1);
        Tensor products = ProductOperators.product(
                queries.widened(), false, shared(keys, heads).widened(), true);
        Tensor scores = node.has("scale")
                ? products.times(node.real("scale", 1))
                : products.over(
                        queries.size(3).scalar(node.program).cast(products.type).apply(Primitive.SQRT));
        double cap = node.real("softcap", 0);
        if (cap != 0) {
            scores = scores.times(1 / cap).apply(Primitive.TANH).times(cap);
        }
        Tensor bias = bias(node, scores);
        // A query that may see no key gives zeros.
        Tensor seesKeys = bias == null
                ? null
                : bias.reduce(Primitive.REDUCE_MAX, true, bias.axis(-1))
                        .greaterThan(bias.number(Double.NEGATIVE_INFINITY));
        Tensor logits = bias == null ? scores : scores.plus(seesKeys.choose(bias, bias.number(0)));
        Tensor weights = new Application(Primitive.SOFTMAX, logits).integers(3).result(logits.shape());
        Tensor mixed = ProductOperators.matmul(weights, shared(values, heads).cast(weights.type));
        Tensor result = bias == null ? mixed : mixed.times(seesKeys.cast(mixed.type));
        return List.of(merged(node, result.cast(queries.type)), keys, values);
    }

    /** What is added to the scores, or null. A mask may be shorter than the keys, and then hides the rest. */
    private static Tensor bias(OnnxNode node, Tensor scores) {
        Tensor zero = scores.number(0);
        Tensor hidden = scores.number(Double.NEGATIVE_INFINITY);
        Tensor bias = null;
        if (node.has(MASK)) {
            Tensor mask = node.input(MASK);
            Size[] none = Size.repeated(Size.ZERO, mask.rank());
            Size[] missing = none.clone();
            missing[mask.axis(-1)] = scores.size(3).minus(mask.size(-1));
            bias = Shaping.pad(
                    mask.type == DataType.BOOL ? mask.choose(zero, hidden) : mask.cast(scores.type),
                    none,
                    missing,
                    hidden);
        }
        if (node.flag("is_causal")) {
            Size past = node.has(PAST_KEYS) ? node.input(PAST_KEYS).size(2) : Size.ZERO;
            Tensor causal = past.scalar(node.program)
                    .atLeast(ConstantOperators.diagonals(scores))
                    .choose(zero, hidden);
            bias = bias == null ? causal : bias.plus(causal);
        }
        return bias;
    }

    private static Tensor rotate(OnnxNode node) {
        Tensor x = byHead(node, 0, "num_heads");
        long rotated = node.integer("rotary_embedding_dim", 0);
        Size width = rotated == 0 ? x.size(3) : Size.of(rotated);
        Size half = width.floorDiv(2);
        IntFunction<Tensor> table = input -> Shaping.unsqueeze(
                node.has(3) ? Indexing.gather(node.input(input), node.input(3), 0) : node.input(input), 1);
        Tensor cosines = table.apply(1);
        Tensor sines = table.apply(2);
        boolean alternates = node.flag("interleaved");
        Tensor real = alternates ? Indexing.slice(x, 3, Size.ZERO, width, 2) : Indexing.slice(x, 3, Size.ZERO, half);
        Tensor imaginary = alternates ? Indexing.slice(x, 3, Size.ONE, width, 2) : Indexing.slice(x, 3, half, width);
        List<Tensor> parts = List.of(
                real.times(cosines).minus(imaginary.times(sines)),
                real.times(sines).plus(imaginary.times(cosines)));
        Tensor turned = Shaping.stack(parts, alternates ? 4 : 3).reshape(x.shapeWith(3, width));
        return merged(node, Shaping.concat(List.of(turned, Indexing.slice(x, 3, width, x.size(3))), 3));
    }
}
