package rs.nd4j.spark;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.spark.api.RDDTrainingApproach;
import org.deeplearning4j.spark.api.Repartition;
import org.deeplearning4j.spark.impl.multilayer.SparkDl4jMultiLayer;
import org.deeplearning4j.spark.impl.paramavg.ParameterAveragingTrainingMaster;
import org.nd4j.linalg.dataset.DataSet;
import rs.nd4j.examples.Digits;

/** Trains on handwritten digits by parameter averaging. Nothing here names nd4j-rust. */
public final class SparkDigits {
    /** Averaging learns less from an epoch than local training does, as each executor takes half of the steps. */
    private static final int EPOCHS = 30;

    /** An executor's whole share, so that no batches are dealt out at random and each run is the same. */
    private static final int BATCHES_BETWEEN_AVERAGES = 23;

    private SparkDigits() {}

    /** Trains on two executors on this machine, with Kryo if an argument is {@code kryo}. */
    public static void main(String[] args) {
        SparkConf conf = configuration(List.of(args).contains("kryo"));
        try (JavaSparkContext spark = LoopbackCluster.start(conf)) {
            Digits.printAccuracy(train(spark));
        }
    }

    static SparkConf configuration(boolean kryo) {
        SparkConf conf = new SparkConf().setAppName("digits");
        if (kryo) {
            conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
            conf.set("spark.kryo.registrator", "org.nd4j.kryo.Nd4jRegistrator");
        }
        return conf;
    }

    static MultiLayerNetwork train(JavaSparkContext spark) {
        JavaRDD<DataSet> batches = spark.parallelize(Digits.trainingBatches());
        ParameterAveragingTrainingMaster master = new ParameterAveragingTrainingMaster.Builder(Digits.BATCH)
                .batchSizePerWorker(Digits.BATCH)
                .averagingFrequency(BATCHES_BETWEEN_AVERAGES)
                .repartionData(Repartition.Never)
                .rddTrainingApproach(RDDTrainingApproach.Direct)
                .build();
        SparkDl4jMultiLayer network = new SparkDl4jMultiLayer(spark, Digits.network(), master);
        for (int epoch = 0; epoch < EPOCHS; epoch++) {
            network.fit(batches);
        }
        return network.getNetwork();
    }
}
