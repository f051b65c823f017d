package rs.nd4j.examples;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.nd4j.autodiff.listeners.records.LossCurve;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;

/** Puts a classifier on a pretrained model, and trains it to sort support requests. The requests are model-written. */
public final class FineTuning {
    private static final List<String> TOPICS = List.of("billing", "delivery", "login");

    /** The topics take turns. */
    private static final List<String> REQUESTS = List.of(
            "I was charged twice this month.",
            "My parcel has not arrived yet.",
            "I forgot my password.",
            "Please send me an invoice.",
            "The courier left the box at the wrong door.",
            "The site says that my account is locked.",
            "Why has the price of my plan gone up?",
            "When will my order be shipped?",
            "The verification code does not work.");

    private static final List<String> NEW_REQUESTS =
            List.of("There is a fee on my card that I do not recognise.", "Where is my package?", "I cannot sign in.");

    private static final int EPOCHS = 30;

    private FineTuning() {}

    public static void main(String[] args) throws IOException {
        SentenceEncoder encoder = new SentenceEncoder(PretrainedModel.chosen());
        SameDiff model = encoder.model;
        long width = encoder.encode(REQUESTS).columns();

        // Imported weights are constants, so only the head learns. OnnxImport.makeTrainable(model) would free them too.
        SDVariable weights = model.var("head/weights", Nd4j.zeros(DataType.FLOAT, width, TOPICS.size()));
        SDVariable bias = model.var("head/bias", Nd4j.zeros(DataType.FLOAT, TOPICS.size()));
        SDVariable logits = model.nn.linear("logits", encoder.vectors, weights, bias);
        SDVariable topics = model.placeHolder("topics", DataType.FLOAT, -1, TOPICS.size());
        model.loss.softmaxCrossEntropy("loss", topics, logits, null).markAsLoss();
        model.setTrainingConfig(TrainingConfig.builder()
                .updater(new Adam(0.05))
                .dataSetFeatureMapping(SentenceEncoder.INPUTS)
                .dataSetLabelMapping("topics")
                .build());

        Map<String, INDArray> tokens = encoder.tokenize(REQUESTS);
        INDArray labels = Nd4j.tile(Nd4j.eye(TOPICS.size()), REQUESTS.size() / TOPICS.size(), 1)
                .castTo(DataType.FLOAT);
        MultiDataSet examples = new MultiDataSet(
                SentenceEncoder.INPUTS.stream().map(tokens::get).toArray(INDArray[]::new), new INDArray[] {labels});
        LossCurve losses =
                model.fit(new SingletonMultiDataSetIterator(examples), EPOCHS).lossCurve();
        System.out.printf(
                Locale.ROOT,
                "From a loss of %.3f to a loss of %.3f%n",
                losses.meanLoss("loss", 0),
                losses.lastMeanLoss("loss"));

        INDArray chosen =
                model.outputSingle(encoder.tokenize(NEW_REQUESTS), "logits").argMax(1);
        for (int i = 0; i < NEW_REQUESTS.size(); i++) {
            System.out.printf("%-9s %s%n", TOPICS.get(chosen.getInt(i)), NEW_REQUESTS.get(i));
        }
    }
}
