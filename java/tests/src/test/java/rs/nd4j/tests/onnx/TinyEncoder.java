package rs.nd4j.tests.onnx;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** A one-layer encoder with BERT's inputs and output, in the ops that PyTorch's exporter writes. */
final class TinyEncoder {
    static final int WORDS = 40;
    static final int WIDTH = 16;

    private TinyEncoder() {}

    /** If it is quantised, its products are as ONNX Runtime's dynamic quantisation leaves them. */
    static ModelBuilder build(boolean isQuantised) {
        Nd4j.getRandom().setSeed(5);
        ModelBuilder model = new ModelBuilder(17)
                .input("input_ids", DataType.INT64, -1, -1)
                .input("attention_mask", DataType.INT64, -1, -1)
                .input("token_type_ids", DataType.INT64, -1, -1)
                .weight("words", Nd4j.randn(DataType.FLOAT, WORDS, WIDTH))
                .weight("positions", Nd4j.randn(DataType.FLOAT, 1, 512, WIDTH).muli(0.1))
                .weight("gain", Nd4j.ones(DataType.FLOAT, WIDTH))
                .weight("one", Nd4j.scalar(1f))
                .weight("half", Nd4j.scalar(0.5f))
                .weight("root2", Nd4j.scalar((float) Math.sqrt(2)))
                .weight("hidden", Nd4j.scalar(-Float.MAX_VALUE))
                .integers("0", 0)
                .integers("1", 1)
                .integers("1,2", 1, 2)
                .integers("heads", 2, WIDTH / 2)
                .integers("rest", -1)
                .nodes(
                        "shape <- Shape input_ids",
                        "length <- Gather shape 1",
                        "places <- Slice positions 0 length 1",
                        "embedded <- Gather words input_ids",
                        "x <- Add embedded places",
                        "mask4 <- Unsqueeze attention_mask 1,2",
                        "seen <- Cast mask4 to=1",
                        "unseen <- Sub one seen",
                        "mask <- Mul unseen hidden",
                        "split <- Concat shape heads axis=0",
                        "joined <- Concat shape rest axis=0");
        for (String name : List.of("q", "k", "v")) {
            dense(model, name, "x", isQuantised)
                    .nodes(
                            name + "4 <- Reshape " + name + " split",
                            name + "h <- Transpose " + name + "4 perm=" + (name.equals("k") ? "0,2,3,1" : "0,2,1,3"));
        }
        model.nodes(
                "products <- MatMul qh kh",
                "scores <- Mul products half",
                "masked <- Add scores mask",
                "shares <- Softmax masked",
                "mixed <- MatMul shares vh",
                "turned <- Transpose mixed perm=0,2,1,3",
                "merged <- Reshape turned joined",
                "sum <- Add merged x",
                "normal <- LayerNormalization sum gain");
        return dense(model, "up", "normal", isQuantised)
                .nodes(
                        "scaled <- Div up root2",
                        "erf <- Erf scaled",
                        "gate <- Add erf one",
                        "gated <- Mul up gate",
                        "last_hidden_state <- Mul gated half")
                .outputs("last_hidden_state");
    }

    private static ModelBuilder dense(ModelBuilder model, String name, String x, boolean isQuantised) {
        INDArray weights = Nd4j.randn(DataType.FLOAT, WIDTH, WIDTH).muli(0.25);
        model.weight(name + ".bias", Nd4j.randn(DataType.FLOAT, WIDTH).muli(0.1));
        String[] lines = {"#.sums <- MatMul @ onnx::MatMul_#"};
        if (isQuantised) {
            weights = weights.mul(50).castTo(DataType.INT8);
            model.weight(name + ".scale", Nd4j.scalar(0.02f)).weight(name + ".zero", Nd4j.scalar(DataType.INT8, 0));
            lines = new String[] {
                "#.bytes #.step #.origin <- DynamicQuantizeLinear @",
                "#.whole <- MatMulInteger #.bytes onnx::MatMul_# #.origin #.zero",
                "#.real <- Cast #.whole to=1",
                "#.scales <- Mul #.step #.scale",
                "#.sums <- Mul #.real #.scales"
            };
        }
        Stream.concat(Stream.of(lines), Stream.of("# <- Add #.bias #.sums"))
                .forEach(line -> model.nodes(line.replace("#", name).replace("@", x)));
        return model.weight("onnx::MatMul_" + name, weights);
    }

    /** The last token of the last row is padding. */
    static Map<String, INDArray> inputs(int batch, int length) {
        INDArray ids = Nd4j.rand(DataType.FLOAT, batch, length).muli(WORDS - 1).castTo(DataType.INT64);
        INDArray mask = Nd4j.ones(DataType.INT64, batch, length).putScalar(batch - 1, length - 1, 0);
        return Map.of("input_ids", ids, "attention_mask", mask, "token_type_ids", mask.mul(0));
    }
}
