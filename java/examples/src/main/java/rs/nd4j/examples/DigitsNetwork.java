package rs.nd4j.examples;

import java.util.List;
import java.util.Locale;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.dataset.DataSet;

/** Trains on images of digits, and tests on images that were held back. */
final class DigitsNetwork {
    private static final int EPOCHS = 10;

    private DigitsNetwork() {}

    static void train() {
        List<DataSet> batches = Digits.trainingBatches();
        MultiLayerNetwork network = Digits.network();

        for (int epoch = 1; epoch <= EPOCHS; epoch++) {
            long start = System.nanoTime();
            double loss = 0;
            for (DataSet batch : batches) {
                network.fit(batch);
                loss += network.score() / batches.size();
            }
            long millis = (System.nanoTime() - start) / 1_000_000;
            System.out.printf(Locale.ROOT, "  epoch %2d of %d: loss %.4f, %d ms%n", epoch, EPOCHS, loss, millis);
        }

        Digits.printAccuracy(network);
    }
}
