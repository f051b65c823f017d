package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import com.google.flatbuffers.FlatBufferBuilder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Arrays of UTF-8 strings. */
class StringArrayTest {
    private static final List<String> WORDS = List.of("plain", "", "Grüße", "日本語", "🦀", "last");

    private final INDArray matrix = Nd4j.create(WORDS, 2, 3);

    @Test
    void keepsTextWhole() {
        assertEquals(WORDS, strings(matrix));
        assertEquals(WORDS, strings(matrix.dup()));
        assertEquals("é", Nd4j.scalar("é").getString(0));
        assertEquals("last", matrix.getString(-1));
    }

    @Test
    void opsKeepTextWhole() {
        assertEquals(
                List.of("Grüße", "last", "", "🦀"), strings(matrix.transpose().getRows(2, 1)));
        assertEquals(WORDS, strings(Nd4j.concat(0, matrix.getRow(0), matrix.getRow(1))));
        assertTrue(matrix.toString().contains("日本語"));
    }

    @Test
    void startsAsEmptyStrings() {
        assertEquals(List.of("", ""), strings(Nd4j.create(DataType.UTF8, 2)));
    }

    @Test
    void viewsSelectStrings() {
        assertEquals(WORDS.subList(3, 6), strings(matrix.getRow(1)));
        assertEquals(List.of("Grüße", "last"), strings(matrix.getColumn(2).dup()));
        assertEquals(WORDS, strings(matrix.reshape(6)));
    }

    @Test
    void assigningToAViewChangesOnlyItsStrings() {
        INDArray row = matrix.getRow(1);
        matrix.getColumn(1).assign(Nd4j.create("a much longer string", "ß"));
        assertEquals(List.of("plain", "a much longer string", "Grüße", "日本語", "ß", "last"), strings(matrix));
        assertEquals("ß", row.getString(1));
    }

    @Test
    void survivesEveryKindOfStorage() throws Exception {
        for (INDArray array : List.of(matrix, matrix.getRow(0), matrix.getColumn(1))) {
            FlatBufferBuilder builder = new FlatBufferBuilder();
            builder.finish(array.toFlatArray(builder));
            assertEquals(array, Nd4j.createFromFlatArray(FlatArray.getRootAsFlatArray(builder.dataBuffer())));
            assertEquals(array, Nd4j.fromByteArray(Nd4j.toByteArray(array)));
            assertEquals(array, BufferTest.serialized(array));
        }
    }

    @Test
    void refusesWrongUse() {
        assertThrows(IllegalArgumentException.class, () -> matrix.getString(6));
        assertThrows(IllegalArgumentException.class, () -> matrix.getString(-7));
        assertThrows(UnsupportedOperationException.class, () -> matrix.getDouble(0));
        assertThrows(UnsupportedOperationException.class, () -> sequence(2).getString(0));
        assertRefused(
                IllegalArgumentException.class,
                "do not hold 3 strings",
                () -> Nd4j.getDataBufferFactory().createUtf8Buffer(new byte[16], 3));
    }

    private static List<String> strings(INDArray array) {
        List<String> strings = new ArrayList<>();
        for (long i = 0; i < array.length(); i++) {
            strings.add(array.getString(i));
        }
        return strings;
    }
}
