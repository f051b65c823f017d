package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import com.google.flatbuffers.FlatBufferBuilder;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.graph.ByteOrder;
import org.nd4j.graph.DType;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;
import org.nd4j.linalg.factory.Nd4j;

/** The arrays and ops in a saved SameDiff graph. */
class SavedGraphTest {
    private static final List<DataType> UNLOADABLE = List.of(DataType.UINT32, DataType.UINT64);

    @TempDir
    File folder;

    @Test
    void everyTypeSurvivesInEveryLayout() {
        for (DataType type : DataType.values()) {
            if ((type.isNumerical() || type == DataType.BOOL) && !UNLOADABLE.contains(type)) {
                INDArray cube = sequence(2, 3, 4).fmod(7).castTo(type);
                for (INDArray array : layouts(cube)) {
                    assertClose(array, reloaded(array));
                    assertClose(array, throughFlatArray(array));
                }
                assertClose(Nd4j.create(type, 2, 0), reloaded(Nd4j.create(type, 2, 0)));
            }
        }
        assertTrue(reloaded(Nd4j.empty()).isEmpty());
    }

    @Test
    void stringsSurviveInEveryLayout() {
        INDArray cube = Nd4j.create(List.of("a", "", "ü", "dd", "e", "日本", "g", "h"), 2, 2, 2);
        for (INDArray array : layouts(cube)) {
            assertEquals(array.toString(), reloaded(array).toString());
            assertEquals(array.toString(), throughFlatArray(array).toString());
        }
    }

    @Test
    void everyFiniteHalfSurvives() {
        INDArray halves = Nd4j.create(DataType.FLOAT16, 2 * 0x7c00);
        for (int bits = 0; bits < 0x7c00; bits++) {
            halves.data().asNio().putShort(4 * bits, (short) bits).putShort(4 * bits + 2, (short) (bits | 0x8000));
        }
        assertArrayEquals(halves.data().asBytes(), reloaded(halves).data().asBytes());
    }

    @Test
    void aCompressedArrayIsStoredPlain() {
        assertClose(sequence(2, 3), throughFlatArray(Nd4j.getCompressor().compress(sequence(2, 3), "GZIP")));
    }

    @Test
    void typesThatCouldNotBeLoadedAreRefusedBeforeTheFileIsWritten() {
        for (DataType type : UNLOADABLE) {
            assertRefused(
                    UnsupportedOperationException.class,
                    "Cannot save the " + type,
                    () -> reloaded(sequence(2).castTo(type)));
            assertFalse(file().exists());
        }
    }

    @Test
    void theStringsOfOlderReleasesAreRead() {
        byte[] stored = ByteBuffer.allocate(4 * Long.BYTES + 7)
                .putLong(2)
                .putLong(0)
                .putLong(3)
                .putLong(7)
                .put("onefour".getBytes(StandardCharsets.UTF_8))
                .array();
        INDArray expected = Nd4j.create("one", "four");
        FlatBufferBuilder builder = new FlatBufferBuilder();
        int shape = FlatArray.createShapeVector(builder, expected.shapeInfoJava());
        int content = FlatArray.createBufferVector(builder, stored);
        assertEquals(
                expected, read(builder, FlatArray.createFlatArray(builder, shape, content, DType.UTF8, ByteOrder.BE)));
    }

    @Test
    void anLstmLayerSurvivesEvenInAGraphWithoutArrays() {
        SameDiff graph = SameDiff.create();
        LSTMLayerWeights weights = LSTMLayerWeights.builder()
                .weights(graph.placeHolder("w", DataType.FLOAT, 1, 4))
                .rWeights(graph.placeHolder("r", DataType.FLOAT, 1, 4))
                .build();
        LSTMLayerConfig options =
                LSTMLayerConfig.builder().retLastC(true).cellClip(0.25).build();
        graph.rnn.lstmLayer(
                new String[] {"h", "c"}, graph.placeHolder("x", DataType.FLOAT, 1, -1, 1), weights, options);
        graph.save(file(), false);

        SameDiff loaded = SameDiff.load(file(), false).dup();
        assertEquals(LSTMLayer.class, loaded.ops()[0].getClass());
        LSTMLayer op = (LSTMLayer) loaded.ops()[0];
        assertEquals(options, op.getConfiguration());
        assertEquals("r", op.getWeights().getRWeights().name());
        Map<String, INDArray> results =
                loaded.output(Map.of("x", Nd4j.ones(1, 1, 1), "w", Nd4j.ones(1, 4), "r", Nd4j.ones(1, 4)), "h", "c");
        assertEquals(0.25, results.get("c").getDouble(0));
        assertEquals(Math.tanh(0.25) / (1 + Math.exp(-1)), results.get("h").getDouble(0), 1e-6);
    }

    private static List<INDArray> layouts(INDArray cube) {
        INDArray columnMajor = Nd4j.create(cube.dataType(), cube.shape(), 'f').assign(cube);
        return List.of(
                cube,
                columnMajor,
                cube.permute(1, 0, 2),
                cube.slice(0),
                cube.slice(1).transpose(),
                columnMajor.get(all(), interval(1, 2)),
                cube.getScalar(1, 0, 1));
    }

    private INDArray reloaded(INDArray array) {
        SameDiff graph = SameDiff.create();
        graph.constant("array", array);
        graph.save(file(), false);
        return SameDiff.load(file(), false).getArrForVarName("array");
    }

    private File file() {
        return new File(folder, "graph.fb");
    }

    /** A graph may copy a view before it stores it, while an op's properties are stored as they are. */
    private static INDArray throughFlatArray(INDArray array) {
        FlatBufferBuilder builder = new FlatBufferBuilder();
        return read(builder, array.toFlatArray(builder));
    }

    private static INDArray read(FlatBufferBuilder builder, int array) {
        builder.finish(array);
        return Nd4j.createFromFlatArray(FlatArray.getRootAsFlatArray(builder.dataBuffer()));
    }
}
