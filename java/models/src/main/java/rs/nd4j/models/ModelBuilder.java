package rs.nd4j.models;

import java.util.Arrays;
import java.util.List;
import onnx.Onnx;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.protobuf.ByteString;

/** Writes ONNX files with the Protocol Buffers classes that nd4j-api brings. */
public final class ModelBuilder {
    public static final int OPSET = 24;

    /** By their codes in ONNX. */
    public static final List<DataType> TYPES = Arrays.asList(
            null,
            DataType.FLOAT,
            DataType.UINT8,
            DataType.INT8,
            DataType.UINT16,
            DataType.INT16,
            DataType.INT32,
            DataType.INT64,
            null,
            DataType.BOOL,
            DataType.FLOAT16,
            DataType.DOUBLE);

    private static final int IR_VERSION = 10;

    public final Onnx.ModelProto.Builder model = Onnx.ModelProto.newBuilder().setIrVersion(IR_VERSION);
    public final Onnx.GraphProto.Builder graph = model.getGraphBuilder().setName("model");

    public ModelBuilder() {
        this(OPSET);
    }

    public ModelBuilder(int opset) {
        model.addOpsetImportBuilder().setVersion(opset);
    }

    /** A -1 leaves a dimension open. */
    public ModelBuilder input(String name, DataType type, long... shape) {
        Onnx.TensorShapeProto.Builder dimensions = graph.addInputBuilder()
                .setName(name)
                .getTypeBuilder()
                .getTensorTypeBuilder()
                .setElemType(TYPES.indexOf(type))
                .getShapeBuilder();
        for (long size : shape) {
            Onnx.TensorShapeProto.Dimension.Builder dimension = dimensions.addDimBuilder();
            if (size >= 0) {
                dimension.setDimValue(size);
            }
        }
        return this;
    }

    public ModelBuilder weight(String name, INDArray array) {
        graph.addInitializer(tensor(name, array).setRawData(ByteString.copyFrom(bytes(array))));
        return this;
    }

    public ModelBuilder integers(String name, long... values) {
        return weight(name, Nd4j.createFromArray(values));
    }

    /** Each line is as for {@link #node}. */
    public ModelBuilder nodes(String... lines) {
        Arrays.stream(lines).map(ModelBuilder::node).forEach(graph::addNode);
        return this;
    }

    public ModelBuilder outputs(String... names) {
        Arrays.stream(names).forEach(name -> graph.addOutputBuilder().setName(name));
        return this;
    }

    public byte[] content() {
        return model.build().toByteArray();
    }

    /** Without its data. */
    public static Onnx.TensorProto.Builder tensor(String name, INDArray array) {
        Onnx.TensorProto.Builder tensor =
                Onnx.TensorProto.newBuilder().setName(name).setDataType(TYPES.indexOf(array.dataType()));
        Arrays.stream(array.shape()).forEach(tensor::addDims);
        return tensor;
    }

    /** In row-major order, and little-endian. */
    public static byte[] bytes(INDArray array) {
        byte[] file = array.isEmpty() ? new byte[0] : Nd4j.toNpyByteArray(array.dup('c'));
        return Arrays.copyOfRange(
                file, file.length - (int) array.length() * array.dataType().width(), file.length);
    }

    /** From {@code outputs <- Operator inputs attribute=value}, with _ for a name that is left out. */
    public static Onnx.NodeProto.Builder node(String line) {
        String[] sides = line.split(" <- ");
        String[] words = sides[1].strip().split(" +");
        int dot = words[0].lastIndexOf('.');
        Onnx.NodeProto.Builder node = Onnx.NodeProto.newBuilder()
                .setDomain(words[0].substring(0, Math.max(dot, 0)))
                .setOpType(words[0].substring(dot + 1));
        Arrays.stream(sides[0].split(" ")).forEach(name -> node.addOutput(name.equals("_") ? "" : name));
        for (String word : Arrays.copyOfRange(words, 1, words.length)) {
            if (word.contains("=")) {
                node.addAttribute(attribute(word.split("=")[0], word.split("=")[1]));
            } else {
                node.addInput(word.equals("_") ? "" : word);
            }
        }
        return node;
    }

    private static Onnx.AttributeProto.Builder attribute(String name, String value) {
        Onnx.AttributeProto.Builder attribute = Onnx.AttributeProto.newBuilder().setName(name);
        if (value.matches("-?\\d+")) {
            return attribute.setType(Onnx.AttributeProto.AttributeType.INT).setI(Long.parseLong(value));
        } else if (value.matches("[-\\d,]+")) {
            Arrays.stream(value.split(",")).map(Long::valueOf).forEach(attribute::addInts);
            return attribute.setType(Onnx.AttributeProto.AttributeType.INTS);
        } else if (value.matches("-?\\d+\\.\\d+")) {
            return attribute.setType(Onnx.AttributeProto.AttributeType.FLOAT).setF(Float.parseFloat(value));
        }
        return attribute.setType(Onnx.AttributeProto.AttributeType.STRING).setS(ByteString.copyFromUtf8(value));
    }
}
