package rs.nd4j.onnx;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.onnx.file.Bytes;
import rs.nd4j.onnx.file.ModelFolder;
import rs.nd4j.onnx.file.ModelProto;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.operators.Lowering;

/**
 * Imports an ONNX model as an ordinary SameDiff graph.
 *
 * <pre>{@code
 * SameDiff model = OnnxImport.load(Path.of("model.onnx"));
 * INDArray scores = model.outputSingle(Map.of("pixel_values", images), "logits");
 * }</pre>
 */
public final class OnnxImport {
    private OnnxImport() {}

    /**
     * Loads a model, whose weights may lie in other files of its folder. The graph has a placeholder for each input,
     * under the same name and with -1 for each open dimension. {@link SameDiff#outputs()} names the outputs. The
     * weights are constants.
     *
     * @throws OnnxImportException if the file is no ONNX model, is damaged, or needs what is not supported
     * @throws IOException if a file cannot be read
     */
    public static SameDiff load(Path model) throws IOException {
        if (Files.isDirectory(model)) {
            throw new OnnxImportException("Cannot import " + model + ": it is a folder. Name the .onnx file in it");
        }
        try (FileChannel file = FileChannel.open(model)) {
            return load(model.toString(), new Bytes(file), ModelFolder.of(model));
        }
    }

    /**
     * Loads a model that holds all its weights, as {@link #load(Path)} does. The stream is read into the heap first,
     * and is left open.
     *
     * @throws OnnxImportException if the content is no ONNX model, is damaged, or needs what is not supported
     * @throws IOException if the stream cannot be read
     */
    public static SameDiff load(InputStream model) throws IOException {
        return load("the stream", new Bytes(model.readAllBytes()), ModelFolder.NONE);
    }

    /**
     * Turns the weights of an imported graph into variables, which training changes. Batch norm's statistics, masks,
     * scalars and quantised weights stay constants.
     *
     * @return the new variables
     */
    public static List<SDVariable> makeTrainable(SameDiff model) {
        List<SDVariable> weights = TrainableWeights.of(model);
        model.convertToVariables(weights);
        return weights;
    }

    @SuppressWarnings("try") // The scope needs only to be open.
    private static SameDiff load(String source, Bytes bytes, ModelFolder folder) throws IOException {
        try (MemoryWorkspace outside = Nd4j.getMemoryManager().scopeOutOfWorkspaces()) {
            return Lowering.lower(new ModelProto(bytes), folder);
        } catch (Refusal refusal) {
            throw new OnnxImportException("Cannot import " + source + ": " + refusal.getMessage());
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }
}
