package rs.nd4j.benchmark;

import java.util.List;
import java.util.function.Supplier;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Whole steps of image classifiers of real sizes. */
final class NetworkWorkloads {
    private NetworkWorkloads() {}

    static List<Workload> all() {
        return List.of(
                fit("resnet18", Architecture::resNet18, 8, 128),
                predict("resnet18", Architecture::resNet18, 1, 224),
                fit("vgg", Architecture::vgg, 16, 32),
                predict("vgg", Architecture::vgg, 16, 32),
                fit("mobilenet", Architecture::mobileNet, 8, 128),
                predict("mobilenet", Architecture::mobileNet, 1, 224));
    }

    private static Workload fit(String name, Supplier<Architecture> architecture, int batch, int roundSide) {
        return new Workload("network/" + name + "-fit", data -> {
            int side = data.near(roundSide);
            ComputationGraph network = architecture.get().classifier(side);
            DataSet examples = new DataSet(images(data, batch, side), data.oneHot(batch, Architecture.CLASSES));
            return () -> {
                network.fit(examples);
                return Nd4j.scalar(network.score());
            };
        });
    }

    private static Workload predict(String name, Supplier<Architecture> architecture, int batch, int roundSide) {
        return new Workload("network/" + name + "-predict", data -> {
            int side = data.near(roundSide);
            ComputationGraph network = architecture.get().classifier(side);
            INDArray images = images(data, batch, side);
            return () -> network.outputSingle(images);
        });
    }

    /** Faint, so that an untrained network's softmax does not saturate. */
    private static INDArray images(Data data, int batch, int side) {
        return data.floats(batch, Architecture.COLOURS, side, side).subi(0.25).muli(0.2);
    }
}
