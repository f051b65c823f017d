package rs.nd4j.benchmark;

import static org.nd4j.linalg.indexing.NDArrayIndex.interval;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Single ops. */
final class ArrayWorkloads {
    /** Kernel, stride, padding and dilation of a 3x3 convolution, and "same" mode; then the data format. */
    private static final int[] NCHW_3X3 = {3, 3, 1, 1, 0, 0, 1, 1, 1, 0};

    private static final int[] NHWC_3X3 = {3, 3, 1, 1, 0, 0, 1, 1, 1, 1};

    private final List<Workload> workloads = new ArrayList<>();

    private ArrayWorkloads() {}

    static List<Workload> all() {
        ArrayWorkloads list = new ArrayWorkloads();
        list.addSmall();
        list.addStreams();
        list.addLayouts();
        list.addNamed();
        list.addLinearAlgebra();
        list.addLayers();
        return list.workloads;
    }

    private void addSmall() {
        Function<Data, INDArray> four = data -> data.floats(4, 4);
        Function<Data, INDArray> eight = data -> data.floats(8, 8);
        binary("small/addi", four, INDArray::addi);
        binary("small/add", four, INDArray::add);
        unary("small/mul-scalar", data -> data.floats(16), x -> x.mul(1.5));
        unary("small/tanh", data -> data.floats(16), Transforms::tanh);
        unary("small/sum-axis", eight, x -> x.sum(1));
        binary("small/mmul", eight, INDArray::mmul);
        add("small/create", data -> () -> Nd4j.createFromArray(1f, 2f, 3f, 4f));
        unary("small/row-dup", eight, x -> x.getRow(3).dup());
        unary("small/custom-op", four, x -> op("reverse", List.of(x), 1).get());
    }

    private void addStreams() {
        Function<Data, INDArray> stream = data -> data.floats(data.near(4 << 20));
        binary("stream/addi", stream, INDArray::addi);
        binary("stream/add", stream, INDArray::add);
        unary("stream/exp", stream, Transforms::exp);
        unary("stream/tanh", stream, Transforms::tanh);
        unary("stream/sum", stream, INDArray::sum);
        unary("stream/std", stream, INDArray::std);
        unary("stream/cast-half", stream, x -> x.castTo(DataType.FLOAT16));
    }

    private void addLayouts() {
        Function<Data, INDArray> square = data -> data.floats(data.near(2048), data.near(2048));
        unary("layout/transpose-dup", square, x -> x.transpose().dup('c'));
        binary("layout/add-c-to-f", square, x -> x.dup('f'), INDArray::add);
        binary("layout/add-row", square, x -> x.getRow(0).dup(), INDArray::addRowVector);
        unary("layout/sum-axis0", square, x -> x.sum(0));
        unary("layout/argmax-axis1", square, x -> x.argMax(1));
        add("layout/softmax", data -> op("softmax", List.of(square.apply(data)), 1));
        unary(
                "layout/nchw-to-nhwc",
                data -> data.floats(16, data.near(64), 56, 56),
                x -> x.permute(0, 2, 3, 1).dup('c'));
        binary("layout/concat-axis1", square, (x, y) -> Nd4j.concat(1, x, y));
        unary(
                "layout/every-second",
                square,
                x -> x.get(NDArrayIndex.all(), interval(0, 2, x.columns())).dup());
        add("layout/gather-rows", data -> {
            INDArray table = data.floats(data.near(30_000), 256);
            return op("gather", List.of(table, data.indices(4096, table.rows())), 0);
        });
        unary("layout/sort", data -> data.floats(data.near(1 << 18)), x -> Nd4j.sort(x.dup(), true));
    }

    /** nd4j-native rolls many shapes wrongly, so those results are not compared. */
    private void addNamed() {
        add("named/roll-flat", data -> uncompared(op("roll", List.of(data.floats(data.near(2048), 2048)), 12_345)));
        add("named/roll-axes", data -> {
            INDArray x = data.floats(32, data.near(256), data.near(256));
            return uncompared(op("roll", List.of(x, Nd4j.createFromArray(17, 5), Nd4j.createFromArray(1, 2))));
        });
        add("named/resize-nearest-up", data -> resize(data.floats(8, data.near(224), data.near(224), 3), 448));
        add("named/resize-nearest-features", data -> resize(data.floats(4, data.near(40), data.near(40), 128), 80));
    }

    private void addLinearAlgebra() {
        add("matmul/f32-128", data -> product(data, DataType.FLOAT, data.near(128), 128, 128));
        add("matmul/f32-1024", data -> product(data, DataType.FLOAT, data.near(1024), 1024, 1024));
        add("matmul/f64-1024", data -> product(data, DataType.DOUBLE, data.near(1024), 1024, 1024));
        add("matmul/f32-skinny", data -> product(data, DataType.FLOAT, 32, 784, 1000));
        add("matmul/f32-vector", data -> product(data, DataType.FLOAT, 1, 2048, 2048));
        add("matmul/f32-batched", data -> {
            int size = data.near(128);
            return op("matmul", List.of(data.floats(48, size, 64), data.floats(48, 64, size)));
        });
        add("linalg/solve", data -> {
            INDArray matrix = data.positiveDefinite(data.near(256));
            return op("solve", List.of(matrix, data.floats(matrix.rows(), 8).castTo(DataType.DOUBLE)));
        });
        add("linalg/cholesky", data -> op("cholesky", List.of(data.positiveDefinite(data.near(256)))));
        add("linalg/svd", data -> op("svd", List.of(data.positiveDefinite(data.near(96))), 0, 1, 256));
    }

    private void addLayers() {
        add("nn/conv2d-3x3", data -> {
            INDArray images = data.floats(8, 64, data.near(56), data.near(56));
            return op("conv2d", List.of(images, data.floats(3, 3, 64, 64)), NCHW_3X3);
        });
        add("nn/conv2d-3x3-backward", data -> {
            int[] shape = {8, 64, data.near(28), data.near(28)};
            return op(
                    "conv2d_bp", List.of(data.floats(shape), data.floats(3, 3, 64, 64), data.floats(shape)), NCHW_3X3);
        });
        add("nn/depthwise-3x3", data -> {
            INDArray images = data.floats(8, data.near(56), data.near(56), 64);
            return op("depthwise_conv2d", List.of(images, data.floats(3, 3, 64, 1)), NHWC_3X3);
        });
        add("nn/maxpool", data -> {
            INDArray images = data.floats(8, 64, data.near(112), data.near(112));
            return op("maxpool2d", List.of(images), 2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0);
        });
        add("nn/layer-norm", data -> op("layer_norm", List.of(data.floats(data.near(4096), 384), data.floats(384)), 1));
    }

    private void add(String name, Function<Data, Supplier<?>> setUp) {
        workloads.add(new Workload(name, setUp));
    }

    private void unary(String name, Function<Data, INDArray> operand, UnaryOperator<INDArray> call) {
        binary(name, operand, x -> x, (x, same) -> call.apply(x));
    }

    private void binary(String name, Function<Data, INDArray> first, BinaryOperator<INDArray> call) {
        binary(name, first, INDArray::dup, call);
    }

    private void binary(
            String name,
            Function<Data, INDArray> first,
            UnaryOperator<INDArray> second,
            BinaryOperator<INDArray> call) {
        add(name, data -> {
            INDArray x = first.apply(data);
            INDArray y = second.apply(x);
            return () -> call.apply(x, y);
        });
    }

    private static Supplier<INDArray> op(String name, List<INDArray> inputs, int... integers) {
        INDArray[] arrays = inputs.toArray(new INDArray[0]);
        return () -> Nd4j.exec(DynamicCustomOp.builder(name)
                .addInputs(arrays)
                .addIntegerArguments(integers)
                .build())[0];
    }

    private static Supplier<?> uncompared(Supplier<INDArray> call) {
        return () -> call.get().length();
    }

    private static Supplier<INDArray> resize(INDArray images, int side) {
        return op("resize_nearest_neighbor", List.of(images, Nd4j.createFromArray(side, side)));
    }

    private static Supplier<INDArray> product(Data data, DataType type, int rows, int terms, int columns) {
        INDArray left = data.floats(rows, data.near(terms)).castTo(type);
        INDArray right = data.floats(left.columns(), data.near(columns)).castTo(type);
        return () -> left.mmul(right);
    }
}
