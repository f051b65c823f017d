package rs.nd4j.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.Nd4jRust;
import rs.nd4j.RustBackend;
import rs.nd4j.examples.Digits;

class SparkDigitsTest {
    private static final int LOCAL_EPOCHS = 10;

    /** Three of the 360 test images, as rounding differs between CPUs. */
    private static final double ACCURACY_MARGIN = 0.01;

    private static double localAccuracy;

    @BeforeAll
    static void trainLocally() {
        MultiLayerNetwork network = Digits.network();
        List<DataSet> batches = Digits.trainingBatches();
        for (int epoch = 0; epoch < LOCAL_EPOCHS; epoch++) {
            batches.forEach(network::fit);
        }
        localAccuracy = Digits.evaluate(network).accuracy();
        assertTrue(localAccuracy > 0.95, "local accuracy " + localAccuracy);
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource({"false, JavaSerializer", "true, KryoSerializer"})
    @Timeout(900)
    void executorsReachTheAccuracyOfLocalTraining(boolean kryo, String serializer) {
        try (JavaSparkContext spark = LoopbackCluster.start(SparkDigits.configuration(kryo))) {
            MultiLayerNetwork network = SparkDigits.train(spark);
            double accuracy = Digits.evaluate(network).accuracy();
            System.out.println(serializer + ": accuracy " + accuracy + ", locally " + localAccuracy);
            assertTrue(accuracy >= localAccuracy - ACCURACY_MARGIN, accuracy + " against " + localAccuracy);

            assertEquals(ChildExecutors.COUNT, children().size());
            assertEquals(
                    children(),
                    askExecutors(spark, task -> ProcessHandle.current().pid()));
            assertEquals(
                    Set.of(RustBackend.class),
                    askExecutors(spark, task -> Nd4j.getBackend().getClass()));
            assertEquals(
                    Set.of(serializer),
                    askExecutors(
                            spark,
                            task -> SparkEnv.get().serializer().getClass().getSimpleName()));
            // The parameters, their gradients and Adam's two moments.
            long trainingBytes = 4 * network.numParams() * Float.BYTES;
            assertEquals(Set.of(true), askExecutors(spark, task -> Nd4jRust.peakBytes() > trainingBytes));

            assertArraysCross(spark);
        }
        assertEquals(Set.of(), children());
    }

    private static void assertArraysCross(JavaSparkContext spark) {
        INDArray cube = Nd4j.arange(24).castTo(DataType.FLOAT).reshape(2, 3, 4);
        List<INDArray> arrays = List.of(
                cube,
                cube.dup('f'),
                cube.permute(2, 0, 1),
                cube.slice(1).getColumn(2),
                cube.castTo(DataType.DOUBLE).div(7),
                cube.castTo(DataType.FLOAT16),
                cube.castTo(DataType.INT64).add(1L << 40),
                cube.gt(5),
                Nd4j.scalar(3),
                Nd4j.create("one", "two"));
        List<INDArray> returned = spark.parallelize(arrays).map(INDArray::dup).collect();
        for (int i = 0; i < arrays.size(); i++) {
            assertEquals(arrays.get(i).dataType(), returned.get(i).dataType());
            assertArrayEquals(arrays.get(i).shape(), returned.get(i).shape());
            assertEquals(arrays.get(i), returned.get(i));
        }
    }

    /** Idle executors of one core get one task each. */
    private static <T> Set<T> askExecutors(JavaSparkContext spark, Function<Integer, T> question) {
        JavaRDD<Integer> tasks = spark.parallelize(List.of(0, 1), ChildExecutors.COUNT);
        return Set.copyOf(tasks.map(question).collect());
    }

    private static Set<Long> children() {
        return ProcessHandle.current().children().map(ProcessHandle::pid).collect(Collectors.toSet());
    }
}
