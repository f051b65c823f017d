package rs.nd4j.onnx;

import java.io.IOException;

/** A file is no ONNX model, is damaged, or needs what is not supported. The message lists every such part. */
public final class OnnxImportException extends IOException {
    private static final long serialVersionUID = 1L;

    OnnxImportException(String message) {
        super(message);
    }
}
