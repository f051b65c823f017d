package rs.nd4j.onnx.file;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A model: its graph, its functions, and the version of each set of operators that it uses. */
public final class ModelProto {
    /** Bounds each list of a file, such as a graph's nodes. */
    public static final int MOST_ENTRIES = 1_000_000;

    private static final String LFS_POINTER = "version https://git-lfs";

    private static final int GRAPH = 7;
    private static final int OPSET_IMPORT = 8;
    private static final int FUNCTIONS = 25;

    private static final int OPSET_DOMAIN = 1;
    private static final int OPSET_VERSION = 2;

    public final GraphProto graph;

    /** By domain, of which ONNX's own is the empty one. */
    public final Map<String, Long> opsets;

    /** By {@link NodeProto#operator}. */
    public final Map<String, FunctionProto> functions = new HashMap<>();

    public ModelProto(Bytes bytes) {
        Refusal.unless(bytes.size() > 0, "it is empty");
        refuseLfsPointer(bytes, "it");
        Message model = new Message(bytes);
        Refusal.unless(model.has(GRAPH), "it holds no graph, so it is cut short or no ONNX model");
        graph = new GraphProto(model.message(GRAPH));
        opsets = opsets(model.messages(OPSET_IMPORT));
        Refusal.unless(!opsets.isEmpty(), "it names no opset, so it is cut short or no ONNX model");
        for (Message message : model.messages(FUNCTIONS)) {
            FunctionProto function = new FunctionProto(message);
            functions.put(function.operator, function);
        }
    }

    static Map<String, Long> opsets(List<Message> imports) {
        Map<String, Long> versions = new HashMap<>();
        imports.forEach(each -> versions.put(domain(each.text(OPSET_DOMAIN)), each.integer(OPSET_VERSION)));
        return versions;
    }

    static String domain(String name) {
        return "ai.onnx".equals(name) ? "" : name;
    }

    static void refuseLfsPointer(Bytes bytes, String subject) {
        byte[] start = new byte[(int) Math.min(bytes.size(), LFS_POINTER.length())];
        bytes.read(0, start, start.length);
        Refusal.unless(
                !LFS_POINTER.equals(new String(start, StandardCharsets.US_ASCII)),
                "%s is a Git LFS pointer. Fetch the real file with `git lfs pull`",
                subject);
    }
}
