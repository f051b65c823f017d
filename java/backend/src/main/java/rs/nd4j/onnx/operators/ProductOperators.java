package rs.nd4j.onnx.operators;

import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Matrix products. */
final class ProductOperators {
    private ProductOperators() {}

    static void define(OperatorTable table) {
        table.add("MatMul", node -> matmul(node.input(0), node.input(1)));
        table.add("Gemm", ProductOperators::gemm).with("alpha beta transA transB");
        table.add("Einsum", node -> Einsum.lower(node.attribute("equation").text(), node.inputs()))
                .with("equation");
    }

    /** As in NumPy. */
    static Tensor matmul(Tensor a, Tensor b) {
        if (b.rank() == 1) {
            return Shaping.squeeze(matmul(a, Shaping.unsqueeze(b, 1)), a.rank() - 1);
        } else if (a.rank() == 1) {
            return Shaping.squeeze(matmul(Shaping.unsqueeze(a, 0), b), b.axis(-2));
        }
        return product(a, false, b, false);
    }

    static Tensor product(Tensor a, boolean transposesA, Tensor b, boolean transposesB) {
        Size depth = a.size(transposesA ? -2 : -1);
        Size other = b.size(transposesB ? -1 : -2);
        Refusal.unless(
                a.type == b.type && (!Size.areKnown(depth, other) || depth.equals(other)),
                "%s and %s do not multiply",
                a,
                b);
        Size[] batch = Shaping.broadcast(a.shape(0, a.rank() - 2), b.shape(0, b.rank() - 2));
        Size[] matrix = {a.size(transposesA ? -1 : -2), b.size(transposesB ? -2 : -1)};
        return new Application(Primitive.MATMUL, a, b)
                .integers(transposesA ? 1 : 0, transposesB ? 1 : 0, 0)
                .floats(1, 0)
                .result(Size.joined(batch, matrix));
    }

    private static Tensor gemm(OnnxNode node) {
        Tensor a = node.input(0);
        Tensor sums = a.rank() == 1
                ? Shaping.squeeze(product(Shaping.unsqueeze(a, 0), false, node.input(1), node.flag("transB")), 0)
                : product(a, node.flag("transA"), node.input(1), node.flag("transB"));
        Tensor product = scaled(sums, node.real("alpha", 1));
        double beta = node.real("beta", 1);
        return node.has(2) && beta != 0 ? product.plus(scaled(node.input(2), beta)) : product;
    }

    private static Tensor scaled(Tensor x, double factor) {
        Refusal.unless(x.type.isFPType() || factor == Math.rint(factor), "it scales integers by %s", factor);
        return x.times(factor);
    }
}
