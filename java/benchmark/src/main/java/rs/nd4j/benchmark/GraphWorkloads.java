package rs.nd4j.benchmark;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.models.Bert;
import rs.nd4j.models.ResNet;
import rs.nd4j.onnx.OnnxImport;

/** ONNX files with the shapes of pretrained models, run as imported graphs or by ONNX Runtime. */
final class GraphWorkloads {
    /** Set in the JVM that times the peer. */
    static final String ON_PEER = "BENCHMARK_ONNX_RUNTIME";

    private GraphWorkloads() {}

    static List<Workload> all() {
        return List.of(
                miniLm("minilm-1x16", false, 1, 16),
                miniLm("minilm-1x128", false, 1, 128),
                miniLm("minilm-8x128", false, 8, 128),
                miniLm("minilm-int8-1x128", true, 1, 128),
                new Workload("graph/resnet18-1x224", data -> {
                    int side = data.near(224);
                    return inference(ResNet.build().content(), Map.of("pixel_values", data.floats(1, 3, side, side)));
                }));
    }

    private static Workload miniLm(String name, boolean isQuantised, int batch, int tokens) {
        return new Workload(
                "graph/" + name,
                data -> inference(
                        Bert.MINI_LM.build(isQuantised).content(), Bert.MINI_LM.inputs(batch, data.near(tokens))));
    }

    private static Supplier<?> inference(byte[] model, Map<String, INDArray> inputs) {
        try {
            return System.getenv(ON_PEER) != null ? new OnPeer(model, inputs) : imported(model, inputs);
        } catch (IOException | OrtException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static Supplier<INDArray> imported(byte[] model, Map<String, INDArray> inputs) throws IOException {
        SameDiff graph = OnnxImport.load(new ByteArrayInputStream(model));
        return () -> graph.outputSingle(inputs, graph.outputs().get(0));
    }

    /** With all its optimisations, and a thread for each core. Only the first result is copied out. */
    private static final class OnPeer implements Supplier<INDArray> {
        private final OrtSession session;
        private final Map<String, OnnxTensor> tensors = new HashMap<>();
        private INDArray first;

        OnPeer(byte[] model, Map<String, INDArray> inputs) throws OrtException {
            OrtEnvironment environment = OrtEnvironment.getEnvironment();
            OrtSession.SessionOptions options = new OrtSession.SessionOptions();
            options.setIntraOpNumThreads(Runtime.getRuntime().availableProcessors());
            session = environment.createSession(model, options);
            for (Map.Entry<String, INDArray> input : inputs.entrySet()) {
                INDArray array = input.getValue();
                tensors.put(
                        input.getKey(),
                        array.isR()
                                ? OnnxTensor.createTensor(
                                        environment, array.data().asNioFloat(), array.shape())
                                : OnnxTensor.createTensor(
                                        environment, array.data().asNioLong(), array.shape()));
            }
        }

        @Override
        public INDArray get() {
            try (OrtSession.Result result = session.run(tensors)) {
                if (first == null) {
                    first = Nd4j.createFromArray(
                            ((OnnxTensor) result.get(0)).getFloatBuffer().array());
                }
                return first;
            } catch (OrtException failure) {
                throw new IllegalStateException(failure);
            }
        }
    }
}
