package rs.nd4j.tests.onnx;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.nd4j.autodiff.samediff.SameDiff;
import rs.nd4j.models.ModelBuilder;
import rs.nd4j.onnx.OnnxImport;

final class Imports {
    private Imports() {}

    static SameDiff load(ModelBuilder model) throws IOException {
        return OnnxImport.load(new ByteArrayInputStream(model.content()));
    }
}
