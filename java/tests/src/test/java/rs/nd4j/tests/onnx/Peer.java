package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.models.ModelBuilder;

/** ONNX Runtime, which says what a model should give. */
final class Peer {
    private static final OrtEnvironment ENVIRONMENT =
            OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);

    private static final Map<DataType, OnnxJavaType> TYPES = Map.of(
            DataType.FLOAT, OnnxJavaType.FLOAT,
            DataType.FLOAT16, OnnxJavaType.FLOAT16,
            DataType.BOOL, OnnxJavaType.BOOL,
            DataType.UINT8, OnnxJavaType.UINT8,
            DataType.INT8, OnnxJavaType.INT8,
            DataType.INT32, OnnxJavaType.INT32,
            DataType.INT64, OnnxJavaType.INT64);

    private Peer() {}

    /** Asserts that the graph's outputs have the types, the shapes and, to rounding, the elements of the peer's. */
    static void assertAgrees(ModelBuilder model, SameDiff graph, Map<String, INDArray> inputs) throws OrtException {
        Map<String, INDArray> actual = graph.output(inputs, graph.outputs());
        Map<String, OnnxTensor> tensors = new HashMap<>();
        try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1);
            options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.NO_OPT);
            for (Map.Entry<String, INDArray> input : inputs.entrySet()) {
                tensors.put(input.getKey(), tensor(input.getValue()));
            }
            try (OrtSession session = ENVIRONMENT.createSession(model.content(), options);
                    OrtSession.Result results = session.run(tensors)) {
                assertEquals(new ArrayList<>(session.getOutputNames()), graph.outputs());
                results.forEach(result ->
                        assertSame((OnnxTensor) result.getValue(), actual.get(result.getKey()), result.getKey()));
            }
        } finally {
            tensors.values().forEach(OnnxTensor::close);
        }
    }

    private static OnnxTensor tensor(INDArray array) throws OrtException {
        byte[] bytes = ModelBuilder.bytes(array);
        ByteBuffer buffer = ByteBuffer.allocateDirect(bytes.length)
                .order(ByteOrder.nativeOrder())
                .put(bytes)
                .flip();
        return OnnxTensor.createTensor(ENVIRONMENT, buffer, array.shape(), TYPES.get(array.dataType()));
    }

    private static void assertSame(OnnxTensor expected, INDArray actual, String name) {
        assertEquals(expected.getInfo().type, TYPES.get(actual.dataType()), name);
        assertArrayEquals(expected.getInfo().getShape(), actual.shape(), name);
        if (actual.isEmpty()) {
            return;
        }
        ByteBuffer bytes = ByteBuffer.wrap(ModelBuilder.bytes(actual)).order(ByteOrder.LITTLE_ENDIAN);
        if (actual.dataType() != DataType.FLOAT) {
            assertEquals(expected.getByteBuffer(), bytes, () -> name + " is " + actual);
            return;
        }
        float[] wanted = new float[(int) actual.length()];
        expected.getFloatBuffer().get(wanted);
        for (float value : wanted) {
            assertEquals(value, bytes.getFloat(), Float.isFinite(value) ? 2e-5 * (1 + Math.abs(value)) : 0, name);
        }
    }
}
