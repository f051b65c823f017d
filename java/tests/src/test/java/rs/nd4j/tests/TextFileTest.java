package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.sequence;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** nd4j-api parses these files, and builds the arrays through our factory. */
class TextFileTest {
    @ParameterizedTest
    @ValueSource(strings = {"1.5,-2\n3,400\n", "1.5,-2\r\n3,400", "1.5,-2\r3,400\r", " 1.50, -2 \n+3, 4E2,\n"})
    void readNumpyTakesAnyLineEndsAndSpaces(String text) throws IOException {
        assertArray(readNumpy(text), "DOUBLE[2, 2]", 1.5, -2, 3, 400);
    }

    @Test
    void readNumpyTakesValuesThatAreNotFinite() throws IOException {
        assertArray(readNumpy("nan,-inf\n"), "DOUBLE[1, 2]", Double.NaN, Double.NEGATIVE_INFINITY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\uFEFF1,2\n", "a,b\n1,2\n", "1,2\n\n", "1,2\n3\n", "1;2\n", "\"1\",2\n"})
    void readNumpyRefusesWhatIsNoTableOfNumbers(String text) {
        assertThrows(RuntimeException.class, () -> readNumpy(text));
    }

    @Test
    @SuppressWarnings("deprecation")
    void readTxtTakesWhatWriteTxtWroteAfterAnEditorSavedIt(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("array.txt");
        for (INDArray array :
                List.of(sequence(3), sequence(3, 1).dup('f'), sequence(2, 3, 4).permute(2, 0, 1))) {
            Nd4j.writeTxt(array, file.toString());
            assertClose(array, Nd4j.readTxt(file.toString()));
            Files.writeString(file, "\uFEFF" + String.join(" \r\n", Files.readAllLines(file)) + "\r\n\r\n");
            assertClose(array, Nd4j.readTxt(file.toString()));
        }
    }

    private static INDArray readNumpy(String text) throws IOException {
        ByteArrayInputStream bytes = new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
        return Nd4j.readNumpy(DataType.DOUBLE, bytes, ",", StandardCharsets.UTF_8);
    }
}
