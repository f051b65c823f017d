package rs.nd4j.models;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** An encoder with BERT's inputs and output, in the ops that PyTorch's exporter writes. */
public final class Bert {
    /** That of all-MiniLM-L6-v2. */
    public static final Bert MINI_LM = new Bert(30_522, 6, 384, 12);

    public static final Bert TINY = new Bert(40, 1, 16, 2);

    private static final int POSITIONS = 512;
    private static final int WIDENING = 4;

    private final int words;
    private final int layers;
    private final int width;
    private final int heads;

    private Bert(int words, int layers, int width, int heads) {
        this.words = words;
        this.layers = layers;
        this.width = width;
        this.heads = heads;
    }

    /** If it is quantised, its products are as ONNX Runtime's dynamic quantisation leaves them. */
    public ModelBuilder build(boolean isQuantised) {
        Nd4j.getRandom().setSeed(5);
        ModelBuilder model = new ModelBuilder(17)
                .input("input_ids", DataType.INT64, -1, -1)
                .input("attention_mask", DataType.INT64, -1, -1)
                .input("token_type_ids", DataType.INT64, -1, -1)
                .weight("words", Nd4j.randn(DataType.FLOAT, words, width))
                .weight(
                        "positions",
                        Nd4j.randn(DataType.FLOAT, 1, POSITIONS, width).muli(0.1))
                .weight("one", Nd4j.scalar(1f))
                .weight("half", Nd4j.scalar(0.5f))
                .weight("root2", Nd4j.scalar((float) Math.sqrt(2)))
                .weight("temperature", Nd4j.scalar((float) Math.sqrt(width / heads)))
                .weight("hidden", Nd4j.scalar(-Float.MAX_VALUE))
                .integers("0", 0)
                .integers("1", 1)
                .integers("1,2", 1, 2)
                .integers("heads", heads, width / heads)
                .integers("width", width)
                .nodes(
                        "shape <- Shape input_ids",
                        "length <- Gather shape 1",
                        "places <- Slice positions 0 length 1",
                        "embedded <- Gather words input_ids",
                        "layer0 <- Add embedded places",
                        "mask4 <- Unsqueeze attention_mask 1,2",
                        "seen <- Cast mask4 to=1",
                        "unseen <- Sub one seen",
                        "mask <- Mul unseen hidden",
                        "split <- Concat shape heads axis=0",
                        "joined <- Concat shape width axis=0");
        for (int layer = 0; layer < layers; layer++) {
            new Layer(model, "layer" + layer, isQuantised).write("layer" + (layer + 1));
        }
        return model.nodes("last_hidden_state <- Identity layer" + layers).outputs("last_hidden_state");
    }

    /** The last token of the last row is padding. */
    public Map<String, INDArray> inputs(int batch, int length) {
        INDArray ids = Nd4j.rand(DataType.FLOAT, batch, length).muli(words - 1).castTo(DataType.INT64);
        INDArray mask = Nd4j.ones(DataType.INT64, batch, length).putScalar(batch - 1, length - 1, 0);
        return Map.of("input_ids", ids, "attention_mask", mask, "token_type_ids", mask.mul(0));
    }

    /** In its lines, @ is its input, and starts each of its own names. */
    private final class Layer {
        private final ModelBuilder model;
        private final String input;
        private final boolean isQuantised;
        private final Set<String> rounded = new HashSet<>();

        Layer(ModelBuilder model, String input, boolean isQuantised) {
            this.model = model;
            this.input = input;
            this.isQuantised = isQuantised;
        }

        void write(String output) {
            for (String name : List.of("@q", "@k", "@v")) {
                dense(name, "@", width, width);
                nodes(
                        name + "4 <- Reshape " + name + " split",
                        name + "h <- Transpose " + name + "4 perm=" + (name.equals("@k") ? "0,2,3,1" : "0,2,1,3"));
            }
            nodes(
                    "@products <- MatMul @qh @kh",
                    "@scores <- Div @products temperature",
                    "@masked <- Add @scores mask",
                    "@shares <- Softmax @masked",
                    "@mixed <- MatMul @shares @vh",
                    "@turned <- Transpose @mixed perm=0,2,1,3",
                    "@merged <- Reshape @turned joined");
            dense("@attended", "@merged", width, width);
            normalisedSum("@middle", "@attended", "@");
            dense("@up", "@middle", width, WIDENING * width);
            nodes(
                    "@scaled <- Div @up root2",
                    "@erf <- Erf @scaled",
                    "@gate <- Add @erf one",
                    "@gated <- Mul @up @gate",
                    "@gelu <- Mul @gated half");
            dense("@down", "@gelu", WIDENING * width, width);
            normalisedSum(output, "@down", "@middle");
        }

        private void normalisedSum(String name, String a, String b) {
            weight(name + ".gain", Nd4j.randn(DataType.FLOAT, width).muli(0.1).addi(1));
            weight(name + ".offset", Nd4j.randn(DataType.FLOAT, width).muli(0.1));
            nodes(
                    ("#.sum <- Add " + a + " " + b).replace("#", name),
                    "# <- LayerNormalization #.sum #.gain #.offset".replace("#", name));
        }

        private void dense(String name, String x, int inputs, int outputs) {
            INDArray weights =
                    Nd4j.rand(DataType.FLOAT, inputs, outputs).subi(0.5).muli(2);
            double scale = Math.sqrt(3.0 / inputs);
            weight(name + ".bias", Nd4j.randn(DataType.FLOAT, outputs).muli(0.1));
            List<String> lines = new ArrayList<>();
            if (isQuantised) {
                // Seven bits, as older CPUs' instructions saturate with eight.
                weight("onnx::MatMul_" + name, weights.muli(63).castTo(DataType.INT8));
                weight(name + ".scale", Nd4j.scalar((float) scale / 63));
                weight(name + ".zero", Nd4j.scalar(DataType.INT8, 0));
                if (rounded.add(x)) {
                    lines.add("$.bytes $.step $.origin <- DynamicQuantizeLinear $");
                }
                lines.add("#.whole <- MatMulInteger $.bytes onnx::MatMul_# $.origin #.zero");
                lines.addAll(List.of(
                        "#.real <- Cast #.whole to=1",
                        "#.scales <- Mul $.step #.scale",
                        "#.sums <- Mul #.real #.scales"));
            } else {
                weight("onnx::MatMul_" + name, weights.muli(scale));
                lines.add("#.sums <- MatMul $ onnx::MatMul_#");
            }
            lines.add("# <- Add #.bias #.sums");
            lines.forEach(line -> nodes(line.replace("#", name).replace("$", x)));
        }

        private void weight(String name, INDArray array) {
            model.weight(name.replace("@", input), array);
        }

        private void nodes(String... lines) {
            Arrays.stream(lines).forEach(line -> model.nodes(line.replace("@", input)));
        }
    }
}
