package rs.nd4j.onnx.ir;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.file.ValueInfoProto;

/** The tensors of one model. It makes those that no op computes, and shares the ones that are equal. */
public final class Program {
    /** Bounds what nested functions and unrolled layers may grow into. */
    public static final int MOST_TENSORS = 2_000_000;

    /** Each after those that it reads. */
    final List<Tensor> tensors = new ArrayList<>();

    final Map<List<Object>, List<Tensor>> applied = new HashMap<>();

    /** What the tensors that are made next are called, unless the file names them. */
    String context = "";

    private final Map<List<?>, Tensor> constants = new HashMap<>();

    public void nameNextTensorsAfter(String name) {
        context = name;
    }

    /**
     * An input of the graph. The rules count on its fixed sizes and SameDiff does not check them, so what is returned
     * is a view that fails for an array of another shape.
     */
    public Tensor input(String name, DataType type, long[] declared) {
        context = name + "/check of the declared shape";
        Size[] shape = Arrays.stream(declared)
                .mapToObj(size -> size == ValueInfoProto.OPEN ? null : Size.of(size))
                .toArray(Size[]::new);
        Tensor input = Tensor.placeholder(this, name, type, shape);
        if (Arrays.stream(shape).noneMatch(Size::areKnown)) {
            return input;
        }
        Size[] sizes = input.shape();
        Tensor spread = new Application(Primitive.BROADCAST_TO, input, vector(sizes)).result(sizes);
        Tensor measured = new Application(Primitive.SHAPE_OF, spread).result(DataType.INT64, Size.of(sizes.length));
        return new Application(Primitive.RESHAPE, input, measured).result(sizes);
    }

    /** An initializer. Weights stay whole in the graph, so that they can be trained, and stay narrow if they are. */
    public Tensor initializer(String name, INDArray array) {
        boolean isQuantised = array.dataType() == DataType.INT8 || array.dataType() == DataType.UINT8;
        Tensor tensor =
                Tensor.constant(this, array, (array.isR() || isQuantised) && array.rank() > 0 && !array.isEmpty());
        tensor.name = name;
        return tensor;
    }

    public Tensor constant(INDArray array) {
        return Tensor.constant(this, array, false);
    }

    public Tensor number(DataType type, double value) {
        return constants.computeIfAbsent(List.of(type, value), key -> constant(Nd4j.scalar(type, value)));
    }

    /** An INT64 vector. */
    public Tensor integers(long... values) {
        return constants.computeIfAbsent(
                Arrays.stream(values).boxed().collect(Collectors.toList()),
                key -> constant(values.length == 0 ? Nd4j.create(DataType.INT64, 0) : Nd4j.createFromArray(values)));
    }

    /** An INT64 vector that remembers what it is made of. */
    public Tensor vector(Size... elements) {
        if (Size.areKnown(elements)) {
            return integers(Size.values("", elements));
        }
        List<Tensor> scalars =
                Arrays.stream(elements).map(it -> it.scalar(this)).collect(Collectors.toList());
        Tensor vector =
                new Application(Primitive.STACK, scalars).integers(0).result(DataType.INT64, Size.of(elements.length));
        vector.tracked = elements.clone();
        return vector;
    }

    /** The INT64 vector 0, 1, 2 and so on. */
    public Tensor iota(Size length) {
        return new Application(Primitive.RANGE, Size.ZERO.scalar(this), length.scalar(this), Size.ONE.scalar(this))
                .type(DataType.INT64)
                .result(DataType.INT64, length);
    }

    void add(Tensor tensor) {
        Refusal.unless(tensors.size() < MOST_TENSORS, "the model grows to more than %d ops", MOST_TENSORS);
        tensors.add(tensor);
    }
}
