package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** The fixtures were written by NumPy, with the script beside them. */
class NpyTest {
    private static final DataType[] TYPES = {
        DataType.BOOL,
        DataType.INT8,
        DataType.INT16,
        DataType.INT32,
        DataType.INT64,
        DataType.UINT8,
        DataType.UINT16,
        DataType.UINT32,
        DataType.UINT64,
        DataType.FLOAT16,
        DataType.FLOAT,
        DataType.DOUBLE
    };

    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void readsEveryVersion(int version) throws Exception {
        assertClose(sequence(2, 3), Nd4j.readNpy(fixture("version-" + version + ".npy")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"little-endian.npz", "big-endian-compressed.npz"})
    void readsEveryType(String archive) throws Exception {
        List<INDArray> arrays =
                new ArrayList<>(Nd4j.createFromNpzFile(fixture(archive)).values());
        assertArrayEquals(TYPES, arrays.stream().map(INDArray::dataType).toArray());
        assertArray(arrays.remove(0), "BOOL[2, 3]", 0, 1, 1, 1, 1, 1);
        arrays.forEach(array -> assertArray(array, array.dataType() + "[2, 3]", 0, 1, 2, 3, 4, 5));
    }

    @Test
    void readsEveryKindOfShape() throws Exception {
        Map<String, INDArray> arrays = Nd4j.createFromNpzFile(fixture("shapes.npz"));
        assertClose(sequence(2, 3, 4).castTo(DataType.INT32), arrays.get("fortran"));
        assertArray(arrays.get("scalar"), "FLOAT[]", 2.5);
        assertArray(arrays.get("empty"), "DOUBLE[0, 3]");
        assertArrayEquals(
                new long[] {Long.MAX_VALUE, Long.MIN_VALUE}, arrays.get("größe").toLongVector());
    }

    @Test
    void writesTheBytesThatNumPyWrites() throws Exception {
        assertArrayEquals(bytes("version-1.npy"), Nd4j.toNpyByteArray(sequence(2, 3)));
    }

    @Test
    void viewsOfAnyTypeSurviveARoundTrip() {
        Random random = new Random(1);
        for (int trial = 0; trial < 300; trial++) {
            long[] shape = random.longs(1 + random.nextInt(4), 1, 4).toArray();
            INDArray view = sequence(shape)
                    .castTo(TYPES[random.nextInt(TYPES.length)])
                    .dup(random.nextBoolean() ? 'c' : 'f')
                    .swapAxes(0, random.nextInt(shape.length));
            if (view.rank() > 1 && random.nextBoolean()) {
                view = view.get(NDArrayIndex.all(), NDArrayIndex.point(view.size(1) - 1));
            }
            assertClose(view, roundTrip(view));
        }
        assertArray(roundTrip(Nd4j.scalar(7L)), "LONG[]", 7);
        assertArray(roundTrip(Nd4j.empty(DataType.FLOAT)), "FLOAT[0]");
        assertClose(sequence(100_003), roundTrip(sequence(100_003)));
    }

    @ParameterizedTest
    @CsvSource({"complex.npy, '<c16'", "structured.npy, structured", "text.npy, '<U3'"})
    void aTypeThatNd4jLacksIsNamed(String name, String reason) {
        assertRefused(IllegalStateException.class, reason, () -> Nd4j.readNpy(fixture(name)));
    }

    @Test
    void aTypeThatNumPyLacksIsNamed() {
        assertRefused(
                IllegalArgumentException.class,
                "BFLOAT16",
                () -> Nd4j.toNpyByteArray(Nd4j.create(DataType.BFLOAT16, 2)));
    }

    @Test
    void everyTruncationIsRefused() throws Exception {
        byte[] whole = bytes("version-2.npy");
        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertRefused(
                    IllegalStateException.class,
                    length < 6 ? "magic" : "truncated",
                    () -> Nd4j.createNpyFromByteArray(part));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "(1000000000000,)            | truncated",
                "(4294967296, 4294967296)    | too large",
                "(0, 4294967296, 4294967296) | too large",
                "(-2, 3)                     | not a tuple of sizes"
            })
    void aHeaderThatPromisesTooMuchIsRefusedBeforeAllocating(String shape, String reason) throws Exception {
        String file = new String(bytes("version-1.npy"), StandardCharsets.ISO_8859_1);
        String original = "(2, 3), }" + " ".repeat(shape.length() - "(2, 3)".length());
        byte[] content = file.replace(original, shape + ", }").getBytes(StandardCharsets.ISO_8859_1);
        assertRefused(IllegalStateException.class, reason, () -> Nd4j.createNpyFromByteArray(content));
    }

    @Test
    void aDamagedArchiveIsRefused() throws Exception {
        assertRefused(IllegalStateException.class, ".npz", () -> Nd4j.createFromNpzFile(fixture("version-1.npy")));
        byte[] content = bytes("shapes.npz");
        int insideTheFirstArray = new String(content, StandardCharsets.ISO_8859_1).indexOf("NUMPY") + 140;
        content[insideTheFirstArray]++;
        File damaged = Files.write(folder.resolve("damaged.npz"), content).toFile();
        assertRefused(IllegalStateException.class, "fortran.npy", () -> Nd4j.createFromNpzFile(damaged));
    }

    @Test
    void mutatedFilesAreReadOrRefused() throws Exception {
        byte[] likely = "0123456789,()' <>|fiub".getBytes(StandardCharsets.US_ASCII);
        List<byte[]> seeds = List.of(bytes("version-1.npy"), bytes("version-3.npy"), bytes("structured.npy"));
        Random random = new Random(2);
        for (int trial = 0; trial < 5000; trial++) {
            byte[] content = seeds.get(random.nextInt(seeds.size())).clone();
            for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
                content[random.nextInt(80)] =
                        random.nextBoolean() ? likely[random.nextInt(likely.length)] : (byte) random.nextInt();
            }
            NpyFuzzTarget.fuzzerTestOneInput(content);
        }
    }

    private static INDArray roundTrip(INDArray array) {
        return Nd4j.createNpyFromByteArray(Nd4j.toNpyByteArray(array));
    }

    private static byte[] bytes(String name) throws IOException, URISyntaxException {
        return Files.readAllBytes(fixture(name).toPath());
    }

    private static File fixture(String name) throws URISyntaxException {
        return new File(NpyTest.class.getResource("npy/" + name).toURI());
    }
}
