package rs.nd4j.examples;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Finds the sentences that are nearest in meaning to a question, whatever words they share with it. */
public final class SemanticSearch {
    private static final List<String> SENTENCES = List.of(
            "The train to the airport leaves every twenty minutes.",
            "Knead the dough and let it rise for an hour.",
            "Our refund policy covers purchases made in the last thirty days.",
            "The goalkeeper saved a penalty in the final minute.",
            "Restart the router if the connection keeps dropping.",
            "Tomatoes need full sun and regular watering.");

    private static final int SHOWN = 3;

    private SemanticSearch() {}

    public static void main(String[] words) throws IOException {
        String question = words.length > 0 ? String.join(" ", words) : "Can I get my money back?";
        SentenceEncoder encoder = new SentenceEncoder(PretrainedModel.chosen());
        INDArray documents = encoder.encode(SENTENCES);
        INDArray query = encoder.encode(List.of(question));
        double[] similarities = documents.mmul(query.transpose()).toDoubleVector();

        System.out.println(question);
        IntStream.range(0, SENTENCES.size())
                .boxed()
                .sorted(Comparator.comparingDouble(index -> -similarities[index]))
                .limit(SHOWN)
                .forEach(index ->
                        System.out.printf(Locale.ROOT, "%5.2f  %s%n", similarities[index], SENTENCES.get(index)));
    }
}
