package rs.nd4j.models;

import java.util.Locale;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** ResNet-18 from {@code pixel_values} to {@code logits}. As in an exported one, batch norm is folded away. */
public final class ResNet {
    private static final int CLASSES = 1000;

    private final ModelBuilder model = new ModelBuilder(17).input("pixel_values", DataType.FLOAT, -1, 3, -1, -1);

    private ResNet() {}

    public static ModelBuilder build() {
        Nd4j.getRandom().setSeed(5);
        return new ResNet().write();
    }

    private ModelBuilder write() {
        String x = node("Relu " + convolve("pixel_values", 3, 64, 7, 2));
        x = node("MaxPool " + x + " kernel_shape=3,3 strides=2,2 pads=1,1,1,1");
        int channels = 64;
        for (int filters : new int[] {64, 64, 128, 128, 256, 256, 512, 512}) {
            int stride = filters / channels;
            String branch = convolve(node("Relu " + convolve(x, channels, filters, 3, stride)), filters, filters, 3, 1);
            x = node("Relu "
                    + node("Add " + branch + " " + (stride == 1 ? x : convolve(x, channels, filters, 1, stride))));
            channels = filters;
        }
        String features = node("Flatten " + node("GlobalAveragePool " + x));
        return model.nodes("logits <- Gemm " + features + " " + weights(CLASSES, channels) + " transB=1")
                .outputs("logits");
    }

    private String convolve(String x, int channels, int filters, int size, int stride) {
        String parameters = weights(filters, channels, size, size);
        return node(String.format(
                Locale.ROOT, "Conv %s %s strides=%3$d,%3$d pads=%4$d,%4$d,%4$d,%4$d", x, parameters, stride, size / 2));
    }

    /** The names of new weights and of their bias. */
    private String weights(long... shape) {
        String name = "weights" + model.graph.getInitializerCount();
        INDArray weights = Nd4j.randn(DataType.FLOAT, shape);
        model.weight(name, weights.muli(Math.sqrt((double) shape[0] / weights.length())));
        model.weight(name + ".bias", Nd4j.randn(DataType.FLOAT, shape[0]).muli(0.1));
        return name + " " + name + ".bias";
    }

    private String node(String line) {
        String name = "result" + model.graph.getNodeCount();
        model.nodes(name + " <- " + line);
        return name;
    }
}
