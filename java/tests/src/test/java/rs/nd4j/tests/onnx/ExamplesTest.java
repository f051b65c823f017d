package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import rs.nd4j.examples.FineTuning;
import rs.nd4j.examples.PretrainedModel;
import rs.nd4j.examples.SemanticSearch;
import rs.nd4j.models.Bert;

/** The examples, on a small model in the place of the pretrained one. */
class ExamplesTest {
    @TempDir
    Path folder;

    /** Its pieces are single letters. */
    private void writeModel() throws IOException {
        Files.write(
                Files.createDirectory(folder.resolve("onnx")).resolve("model.onnx"),
                Bert.TINY.build(false).content());
        List<String> pieces = new ArrayList<>(List.of("[PAD]", "[UNK]", "[CLS]", "[SEP]"));
        "etaoinsrhldcumfpgw"
                .chars()
                .forEach(letter -> pieces.addAll(List.of(Character.toString(letter), "##" + (char) letter)));
        Files.write(folder.resolve("vocab.txt"), pieces);
    }

    private String printedBy(Executable program) throws Throwable {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrintStream usual = System.out;
        System.setProperty("model", folder.toString());
        System.setOut(new PrintStream(text, true, StandardCharsets.UTF_8));
        try {
            program.execute();
        } finally {
            System.setOut(usual);
            System.clearProperty("model");
        }
        return text.toString(StandardCharsets.UTF_8);
    }

    @Test
    void searchFindsASentenceByItself() throws Throwable {
        writeModel();
        String sentence = "Tomatoes need full sun and regular watering.";
        List<String> lines = printedBy(() -> SemanticSearch.main(sentence.split(" ")))
                .lines()
                .collect(Collectors.toList());
        assertEquals(List.of(sentence, " 1.00  " + sentence), lines.subList(0, 2));
    }

    @Test
    void theHeadLearns() throws Throwable {
        writeModel();
        double[] losses = Pattern.compile("loss of (\\S+)")
                .matcher(printedBy(() -> FineTuning.main(new String[0])))
                .results()
                .mapToDouble(match -> Double.parseDouble(match.group(1)))
                .toArray();
        assertEquals(Math.log(3), losses[0], 1e-3);
        assertTrue(losses[losses.length - 1] < losses[0] - 0.05, Arrays.toString(losses));
    }

    @Test
    void aFileIsDownloadedOnceAndOnlyKeptWhole() throws IOException {
        List<String> requests = Collections.synchronizedList(new ArrayList<>());
        HttpServer hub = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        hub.createContext("/some/model/resolve/main/vocab.txt", exchange -> {
            requests.add(exchange.getRequestURI().getPath());
            exchange.sendResponseHeaders(200, 5);
            exchange.getResponseBody().write("whole".getBytes(StandardCharsets.UTF_8), 0, requests.size() == 1 ? 2 : 5);
            exchange.getResponseBody().flush();
            exchange.close();
        });
        hub.start();
        try {
            PretrainedModel model = new PretrainedModel(
                    "some/model",
                    URI.create("http://127.0.0.1:" + hub.getAddress().getPort() + "/"),
                    folder);
            assertThrows(IOException.class, () -> model.file("vocab.txt"));
            assertEquals("whole", Files.readString(model.file("vocab.txt")));
            assertEquals("whole", Files.readString(model.file("vocab.txt")));
            assertEquals(2, requests.size());
            assertTrue(assertThrows(IOException.class, () -> model.file("absent"))
                    .getMessage()
                    .contains("404"));
        } finally {
            hub.stop(0);
        }
    }
}
