package rs.nd4j.benchmark;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** nd4j-rust beside the limits of the hardware, and on cores that it has to share. */
final class MachineWorkloads {
    static final int SIDE = 2048;
    static final long PEAK_MULTIPLY_ADDS = 2_000_000_000L;
    static final int FLOATS = 16 << 20;

    private static final int APPLICATION_THREADS = 8;

    private MachineWorkloads() {}

    /** Each measure of the hardware stands between the workloads that are held against it. */
    static List<Workload> all() {
        return List.of(
                new Workload("hardware/f32-product", data -> product(data, DataType.FLOAT)),
                new Workload("hardware/multiply-add", data -> call(Hardware.multiplyingAndAdding(PEAK_MULTIPLY_ADDS))),
                new Workload("hardware/f64-product", data -> product(data, DataType.DOUBLE)),
                new Workload("hardware/addi", data -> {
                    INDArray x = data.floats(FLOATS);
                    INDArray y = x.dup();
                    return call(() -> x.addi(y));
                }),
                new Workload("hardware/addi-scalar", data -> {
                    INDArray x = data.floats(FLOATS);
                    return call(() -> x.addi(1));
                }),
                new Workload("hardware/copy", data -> call(Hardware.copying(FLOATS * Float.BYTES))),
                new Workload("hardware/roll", MachineWorkloads::roll),
                new Workload("crowded/eight-threads", MachineWorkloads::predictSideBySide),
                new Workload("contended/lenet-fit", ModelWorkloads::fitLeNet),
                new Workload("contended/lenet-predict", ModelWorkloads::predictWithLeNet));
    }

    private static Supplier<?> call(Runnable action) {
        return () -> {
            action.run();
            return null;
        };
    }

    private static Supplier<?> product(Data data, DataType type) {
        INDArray left = data.floats(SIDE, SIDE).castTo(type);
        INDArray right = left.dup();
        INDArray result = Nd4j.create(type, SIDE, SIDE);
        return call(() -> left.mmuli(right, result));
    }

    private static Supplier<?> roll(Data data) {
        INDArray x = data.floats(FLOATS);
        DynamicCustomOp roll = DynamicCustomOp.builder("roll")
                .addInputs(x)
                .addOutputs(x.like())
                .addIntegerArguments(12_345)
                .build();
        return call(() -> Nd4j.exec(roll));
    }

    private static Supplier<?> predictSideBySide(Data data) {
        ExecutorService threads = Executors.newFixedThreadPool(APPLICATION_THREADS);
        List<Callable<INDArray>> predictions = Stream.generate(() -> ModelWorkloads.predictWithLeNet(data))
                .limit(APPLICATION_THREADS)
                .map(predict -> (Callable<INDArray>) predict::get)
                .collect(Collectors.toList());
        return call(() -> {
            try {
                for (Future<INDArray> prediction : threads.invokeAll(predictions)) {
                    prediction.get();
                }
            } catch (InterruptedException | ExecutionException failure) {
                throw new IllegalStateException(failure);
            }
        });
    }
}
