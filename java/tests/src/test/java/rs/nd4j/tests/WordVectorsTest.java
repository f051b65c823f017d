package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.nlp.SkipGramRound;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Word2Vec's threads update the same tables without locks. */
class WordVectorsTest {
    private static final int WORDS = 8;

    @Test
    void racingThreadsStillLearn() {
        Nd4j.getRandom().setSeed(1);
        INDArray vectors = Nd4j.rand(DataType.FLOAT, WORDS, 32).subi(0.5).divi(8);
        INDArray predictions = Nd4j.zeros(DataType.FLOAT, WORDS, 32);
        INDArray logistic = Transforms.sigmoid(Nd4j.linspace(DataType.FLOAT, -6.0, 0.012, 1000));
        INDArray noise = Expect.sequence(WORDS);
        INDArray none = Nd4j.empty(DataType.FLOAT);
        IntStream.range(0, 20_000).parallel().forEach(step -> {
            int word = step % WORDS;
            Nd4j.exec(new SkipGramRound(word, next(word), vectors, predictions, logistic, noise, 3, 0.025, step, none));
        });
        INDArray likeliest = vectors.mmul(predictions.transpose()).argMax(1);
        for (int word = 0; word < WORDS; word++) {
            assertEquals(next(word), likeliest.getInt(word));
        }
    }

    private static int next(int word) {
        return (word + 1) % WORDS;
    }
}
