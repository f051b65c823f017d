package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import onnx.Onnx.ModelProto;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.samediff.frameworkimport.onnx.importer.OnnxFrameworkImporter;
import org.nd4j.samediff.frameworkimport.tensorflow.importer.TensorflowFrameworkImporter;
import org.nd4j.shade.protobuf.Message;
import org.nd4j.shade.protobuf.TextFormat;
import org.tensorflow.framework.GraphDef;

/** Single nodes that the ONNX and TensorFlow importers get wrong by themselves. */
class ImportersTest {
    private static final INDArray ROW = Nd4j.createFromArray(-3f, -1, 2, 5);

    /** One image of 2 by 3 pixels, with two channels. */
    private static final INDArray IMAGE =
            Nd4j.createFromArray(1f, 9, 3, 2, 4, 0, 8, 6, 7, 5, 2, 1).reshape(1, 2, 3, 2);

    @TempDir
    Path folder;

    @Test
    void clipWithoutLimitsKeepsNegativeElements() throws IOException {
        assertArray(onnx("Clip", "", "", ROW), "FLOAT[4]", -3, -1, 2, 5);
    }

    @Test
    void dropoutCopiesUnlessTheModelIsTraining() throws IOException {
        assertArray(onnx("Dropout", "", "", ROW), "FLOAT[4]", -3, -1, 2, 5);
        assertArray(dropout(false, ROW), "FLOAT[4]", -3, -1, 2, 5);
    }

    @Test
    void dropoutInTrainingDropsItsRatio() throws IOException {
        Nd4j.getRandom().setSeed(1);
        INDArray result = dropout(true, Nd4j.ones(4000).muli(3));
        assertEquals(4, result.maxNumber().doubleValue(), 1e-6);
        assertEquals(1000, result.eq(0).castTo(result.dataType()).sumNumber().doubleValue(), 100);
    }

    @Test
    void maxPoolWithArgmaxFollowsItsAttributes() throws IOException {
        Map<String, INDArray> same = maxPoolWithArgmax("SAME", false);
        assertArray(same.get("pool"), "FLOAT[1, 1, 2, 2]", 8, 9, 4, 1);
        assertArray(same.get("pool:1"), "LONG[1, 1, 2, 2]", 6, 1, 4, 11);
        assertArray(maxPoolWithArgmax("VALID", false).get("pool"), "FLOAT[1, 1, 1, 2]", 8, 9);
        assertRefused(
                UnsupportedOperationException.class, "include_batch_in_index", () -> maxPoolWithArgmax("SAME", true));
    }

    private INDArray dropout(boolean training, INDArray x) throws IOException {
        String constants = "initializer { name: 'ratio' data_type: 1 float_data: 0.25 }"
                + " initializer { name: 'training' data_type: 9 raw_data: '\\" + (training ? 1 : 0) + "' }";
        return onnx("Dropout", "input: 'ratio' input: 'training'", constants, x);
    }

    private INDArray onnx(String op, String moreInputs, String constants, INDArray x) throws IOException {
        String type = "type { tensor_type { elem_type: 1 shape { dim { dim_value: " + x.length() + " } } } }";
        String model = "graph { node { name: 'node' op_type: '" + op + "' input: 'x' " + moreInputs + " output: 'y' } "
                + constants + " input { name: 'x' " + type + " } output { name: 'y' " + type + " } }";
        Map<String, INDArray> feed = Map.of("x", x);
        return new OnnxFrameworkImporter()
                .runImport(file(model, ModelProto.newBuilder()), feed, false)
                .outputSingle(feed, "y");
    }

    private Map<String, INDArray> maxPoolWithArgmax(String padding, boolean batchInIndex) throws IOException {
        String model = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
                + " node { name: 'pool' op: 'MaxPoolWithArgmax' input: 'x'"
                + " attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'Targmax' value { type: DT_INT64 } }"
                + " attr { key: 'ksize' value { list { i: [1, 2, 2, 1] } } }"
                + " attr { key: 'strides' value { list { i: [1, 2, 2, 1] } } }"
                + " attr { key: 'padding' value { s: '" + padding + "' } }"
                + " attr { key: 'include_batch_in_index' value { b: " + batchInIndex + " } } }";
        Map<String, INDArray> feed = Map.of("x", IMAGE);
        SameDiff graph = new TensorflowFrameworkImporter().runImport(file(model, GraphDef.newBuilder()), feed, false);
        return graph.output(feed, "pool", "pool:1");
    }

    private String file(String text, Message.Builder message) throws IOException {
        TextFormat.merge(text, message);
        return Files.write(folder.resolve("model.pb"), message.build().toByteArray())
                .toString();
    }
}
