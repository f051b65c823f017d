package rs.nd4j.examples;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.deeplearning4j.text.tokenization.tokenizerfactory.BertWordPieceTokenizerFactory;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.onnx.OnnxImport;

/** Turns sentences into vectors with a pretrained model of BERT's family. Similar sentences get similar vectors. */
public final class SentenceEncoder {
    static final List<String> INPUTS = List.of("input_ids", "attention_mask", "token_type_ids");

    /** The model has a position for no more, with the two marks around a sentence. */
    private static final int MOST_TOKENS = 512;

    final SameDiff model;

    /** One of length 1 for each sentence. */
    final SDVariable vectors;

    private final BertWordPieceTokenizerFactory tokenizer;

    public SentenceEncoder(PretrainedModel files) throws IOException {
        model = OnnxImport.load(files.file("onnx/model.onnx"));
        tokenizer =
                new BertWordPieceTokenizerFactory(files.file("vocab.txt").toFile(), true, true, StandardCharsets.UTF_8);

        // The imported graph is an ordinary one, so it can be extended: here by a sum over each sentence's tokens.
        SDVariable isToken =
                model.expandDims(model.getVariable("attention_mask").castTo(DataType.FLOAT), 2);
        SDVariable sums = model.getVariable("last_hidden_state").mul(isToken).sum(1);
        vectors = sums.div("vectors", sums.norm2(true, 1));
    }

    public INDArray encode(List<String> sentences) {
        Map<String, INDArray> inputs = tokenize(sentences);
        return model.outputSingle(inputs, "vectors");
    }

    /** A row for each sentence, padded to the longest. */
    Map<String, INDArray> tokenize(List<String> sentences) {
        List<long[]> rows = sentences.stream().map(this::tokenIds).collect(Collectors.toList());
        int length = rows.stream().mapToInt(row -> row.length).max().orElseThrow();
        long[][] ids = new long[rows.size()][];
        long[][] mask = new long[rows.size()][length];
        for (int row = 0; row < ids.length; row++) {
            ids[row] = Arrays.copyOf(rows.get(row), length);
            Arrays.fill(mask[row], 0, rows.get(row).length, 1);
        }
        return Map.of(
                "input_ids", Nd4j.createFromArray(ids),
                "attention_mask", Nd4j.createFromArray(mask),
                "token_type_ids", Nd4j.zeros(DataType.INT64, ids.length, length));
    }

    private long[] tokenIds(String sentence) {
        Stream<String> pieces = tokenizer.create(sentence).getTokens().stream().limit(MOST_TOKENS - 2);
        return Stream.concat(Stream.concat(Stream.of("[CLS]"), pieces), Stream.of("[SEP]"))
                .mapToLong(tokenizer.getVocab()::get)
                .toArray();
    }
}
