package rs.nd4j.benchmark;

import java.util.Random;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** What JMH runs: any one {@link Workload}. */
@State(Scope.Benchmark)
public class Timed {
    private static final int SAMPLES = 61;

    /** Of the first result of the last workload, by which the backends are compared. */
    static volatile double fingerprint;

    @Param("model/mlp-fit")
    public String workload;

    @Param("0")
    public long seed;

    private Supplier<?> call;

    @Setup
    public void setUp() {
        call = Workload.named(workload).setUp.apply(new Data(workload, seed));
        Object result = call.get();
        fingerprint = result instanceof INDArray ? fingerprintOf((INDArray) result) : 0;
    }

    @Benchmark
    public Object call() {
        return call.get();
    }

    /** Weighs some magnitudes by their position, so that misplaced elements change it too. */
    private static double fingerprintOf(INDArray result) {
        INDArray flat = result.castTo(DataType.DOUBLE).dup('c').reshape(-1);
        Random random = new Random(1);
        return random.longs(SAMPLES, 0, flat.length())
                .mapToDouble(index -> Math.abs(flat.getDouble(index)) * (1 + index % 7))
                .sum();
    }
}
