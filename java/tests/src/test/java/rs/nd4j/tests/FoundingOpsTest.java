package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.custom.Roll;
import org.nd4j.linalg.api.ops.impl.image.ResizeNearestNeighbor;
import org.nd4j.linalg.api.ops.impl.transforms.custom.IsNumericTensor;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** roll, resize_nearest_neighbor and is_numeric_tensor, by each route that leads to them. */
class FoundingOpsTest {
    private static final String RESIZE = "resize_nearest_neighbor";

    static Stream<DataType> numericTypes() {
        return Arrays.stream(DataType.values()).filter(DataType::isNumerical);
    }

    static Stream<DataType> typesWithBool() {
        return Stream.concat(numericTypes(), Stream.of(DataType.BOOL));
    }

    @ParameterizedTest
    @MethodSource("typesWithBool")
    void rollsEveryViewByEveryRoute(DataType type) {
        INDArray flat = matrix(type, 4, 0, 0, 1, 2, 3);
        INDArray alongRows = matrix(type, 1, 2, 0, 4, 0, 3);
        INDArray shifts = Nd4j.createFromArray(2);
        INDArray axes = Nd4j.createFromArray(1);
        for (INDArray input : layouts(matrix(type, 0, 1, 2, 3, 4, 0))) {
            assertSameArray(flat, Nd4j.exec(new Roll(input, 2))[0]);
            assertSameArray(flat, byName("roll", input, shifts));
            assertSameArray(alongRows, Nd4j.exec(new Roll(input, shifts, axes))[0]);
            assertSameArray(alongRows, byName("roll", input, shifts, axes));

            SameDiff graph = SameDiff.create();
            SDVariable x = graph.placeHolder("x", type, 2, 3);
            SDVariable rolled =
                    new Roll(graph, x, graph.constant(shifts.dup()), graph.constant(axes.dup())).outputVariable();
            assertSameArray(alongRows, rolled.eval(Map.of("x", input)));
            assertSameArray(flat, new Roll(graph, x, 2).outputVariable().eval(Map.of("x", input)));
        }
    }

    @ParameterizedTest
    @ValueSource(
            longs = {0, 1, 3, 4, 5, 8, -1, -7, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE})
    void rollsByAnyShift(long shift) {
        int[] expected = new int[5];
        for (int i = 0; i < expected.length; i++) {
            expected[(i + Math.floorMod(shift, expected.length)) % expected.length] = i;
        }
        INDArray input = Nd4j.createFromArray(0, 1, 2, 3, 4);

        assertArrayEquals(expected, byName("roll", input, Nd4j.scalar(shift)).toIntVector());
        assertArrayEquals(
                expected,
                byName("roll", input, Nd4j.scalar(shift), Nd4j.scalar(-1)).toIntVector());
    }

    @Test
    void rollAddsTheShiftsOfARepeatedAxis() {
        Roll roll = new Roll(
                matrix(DataType.INT32, 0, 1, 2, 3, 4, 5),
                Nd4j.createFromArray(1, 1, 4),
                Nd4j.createFromArray(1, 0, -1));

        assertSameArray(matrix(DataType.INT32, 4, 5, 3, 1, 2, 0), Nd4j.exec(roll)[0]);
    }

    @ParameterizedTest
    @MethodSource("numericTypes")
    void resizesEveryViewByEveryRoute(DataType type) {
        INDArray expected = Nd4j.createFromArray(1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6)
                .castTo(type)
                .reshape(2, 6, 1);
        INDArray size = Nd4j.createFromArray(2, 6);
        for (INDArray image : layouts(matrix(type, 1, 2, 3, 4, 5, 6).reshape(2, 3, 1))) {
            ResizeNearestNeighbor op = new ResizeNearestNeighbor();
            op.addInputArgument(image);
            op.addIArgument(2, 6);
            assertSameArray(expected, Nd4j.exec(op)[0]);
            assertSameArray(expected, byName(RESIZE, image, size));
        }
        for (INDArray batch : layouts(matrix(type, 1, 2, 3, 4, 5, 6).reshape(1, 2, 3, 1))) {
            SameDiff graph = SameDiff.create();
            ResizeNearestNeighbor op = new ResizeNearestNeighbor();
            op.setSameDiff(graph);
            op.setOwnName("resize");
            graph.putOpForId(op.getOwnName(), op);
            graph.addArgsFor(
                    new SDVariable[] {graph.placeHolder("x", type, 1, 2, 3, 1), graph.constant(size.dup())}, op);
            assertSameArray(expected.reshape(1, 2, 6, 1), op.outputVariable().eval(Map.of("x", batch)));
        }
    }

    /** Five pixels become four: TensorFlow reads at floor(1.25 i), round(4 i / 3) and floor(1.25 (i + 0.5)). */
    @ParameterizedTest
    @CsvSource({"false, false, '[0, 1, 2, 3]'", "true, false, '[0, 1, 3, 4]'", "false, true, '[0, 1, 3, 4]'"})
    void resizePicksTensorFlowsPixels(boolean alignCorners, boolean halfPixelCenters, String expected) {
        INDArray resized = Nd4j.exec(DynamicCustomOp.builder(RESIZE)
                .addInputs(Nd4j.createFromArray(0, 1, 2, 3, 4).reshape(1, 1, 5, 1))
                .addIntegerArguments(1, 4)
                .addBooleanArguments(alignCorners, halfPixelCenters)
                .build())[0];

        assertEquals(expected, Arrays.toString(resized.reshape(4).toIntVector()));
    }

    @ParameterizedTest
    @MethodSource("typesWithBool")
    void numbersAreNumericByEveryRoute(DataType type) {
        INDArray expected = Nd4j.scalar(type != DataType.BOOL);
        for (INDArray input : layouts(matrix(type, 0, 1, 2, 3, 4, 5))) {
            assertSameArray(expected, Nd4j.exec(new IsNumericTensor(input))[0]);
            assertSameArray(expected, byName("is_numeric_tensor", input));
            SameDiff graph = SameDiff.create();
            assertSameArray(
                    expected,
                    new IsNumericTensor(graph, graph.placeHolder("x", type, 2, 3))
                            .outputVariable()
                            .eval(Map.of("x", input)));
        }
    }

    @Test
    void textIsNotNumeric() {
        assertSameArray(Nd4j.scalar(false), Nd4j.exec(new IsNumericTensor(Nd4j.create("one", "two")))[0]);
    }

    @ParameterizedTest
    @MethodSource("numericTypes")
    void emptyInputsKeepTheirTypeAndShape(DataType type) {
        INDArray noRows = Nd4j.create(type, 0, 3);
        INDArray noImages = Nd4j.create(type, 0, 2, 2, 1);

        assertSameArray(noRows, Nd4j.exec(new Roll(noRows, 1))[0]);
        assertTrue(Nd4j.exec(new Roll(Nd4j.empty(type), 1))[0].isEmpty());
        assertSameArray(Nd4j.create(type, 0, 3, 4, 1), byName(RESIZE, noImages, Nd4j.createFromArray(3, 4)));
        assertSameArray(Nd4j.scalar(true), byName("is_numeric_tensor", noRows));
        assertSameArray(Nd4j.scalar(true), byName("is_numeric_tensor", Nd4j.empty(type)));
    }

    @Test
    void aMissingOpIsNamed() {
        RuntimeException thrown = assertThrows(RuntimeException.class, () -> byName("no_such_op", Nd4j.scalar(1)));

        assertTrue(thrown.getMessage().contains("no_such_op"), thrown.getMessage());
    }

    static INDArray byName(String op, INDArray... inputs) {
        return Nd4j.exec(new DynamicCustomOp(op, inputs, null))[0];
    }

    /** The array in 'c' order, in 'f' order, and as a view with an offset and gaps. */
    static List<INDArray> layouts(INDArray array) {
        long[] padded = Arrays.stream(array.shape()).map(size -> 2 * size + 1).toArray();
        INDArrayIndex[] odd = Arrays.stream(padded)
                .mapToObj(size -> NDArrayIndex.interval(1, 2, size))
                .toArray(INDArrayIndex[]::new);
        return List.of(
                array.dup('c'),
                array.dup('f'),
                Nd4j.ones(array.dataType(), padded).get(odd).assign(array));
    }

    static void assertSameArray(INDArray expected, INDArray actual) {
        assertEquals(expected.dataType(), actual.dataType());
        assertArrayEquals(expected.shape(), actual.shape());
        // A single index follows an array's own order.
        INDArray left = expected.dup('c');
        INDArray right = actual.dup('c');
        for (long i = 0; i < left.length(); i++) {
            assertEquals(left.getDouble(i), right.getDouble(i), "element " + i);
        }
    }

    static INDArray matrix(DataType type, int... values) {
        return Nd4j.createFromArray(values).castTo(type).reshape(values.length / 3, 3);
    }
}
