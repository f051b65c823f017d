package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Footprint.GIB;

import java.util.Arrays;
import java.util.Map;
import java.util.function.LongFunction;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** The largest ranks and sizes work, and larger ones are refused. */
class LimitsTest {
    /** Each makes a square matrix with sides of about the given length, from small inputs. */
    private static final Map<String, LongFunction<Object>> SQUARES = Map.of(
            "create", side -> Nd4j.create(DataType.FLOAT, side, side),
            "rand", side -> Nd4j.rand(DataType.FLOAT, side, side),
            "tile", side -> run("tile", sequence(1, 1), Nd4j.createFromArray(side, side)),
            "fill", side -> run("fill", Nd4j.createFromArray(side, side), Nd4j.scalar(1f)),
            "pad", side -> run("pad", sequence(1, 1), Nd4j.createFromArray(new long[][] {{side, 0}, {0, side}})),
            "broadcast_to", side -> run("broadcast_to", sequence(1, 1), Nd4j.createFromArray(side, side)),
            "add", side -> run("add", repeated(side, 1), repeated(1, side)),
            "matmul", side -> run("matmul", repeated(side, 1), repeated(1, side)));

    @AfterEach
    void theBackendStillWorks() {
        assertEquals(15, sequence(6).sumNumber().intValue());
    }

    @Test
    void aSizeThatCannotBeAllocatedIsAnOutOfMemoryError() {
        SQUARES.forEach((name, square) -> assertThrows(OutOfMemoryError.class, () -> square.apply(1L << 27), name));
        assertThrows(OutOfMemoryError.class, () -> Nd4j.createBuffer(DataType.DOUBLE, Long.MAX_VALUE, true));
    }

    @Test
    void soIsWorkingMemoryThatCannotBeAllocated() {
        assertRefused(
                OutOfMemoryError.class, "matrix_det", () -> run("matrix_determinant", repeated(1 << 27, 1 << 27)));
    }

    @Test
    void aSizeThatOverflowsIsAnException() {
        SQUARES.forEach((name, square) -> assertThrows(RuntimeException.class, () -> square.apply(1L << 32), name));
        assertThrows(IllegalArgumentException.class, () -> Nd4j.createBuffer(DataType.FLOAT, -1, true));
    }

    @Test
    void opsTakeRanksOfUpTo32() {
        assertEquals(3, ofRank(32).add(1).sumNumber().intValue());
        assertRefused(
                RuntimeException.class, "a rank of at most 32", () -> ofRank(33).add(1));
    }

    @Test
    void opsReachBeyondTwoBillionElements() {
        assumeTrue(Pointer.totalPhysicalBytes() > 7 * GIB, "The machine has too little memory");
        long columns = 1 << 16;
        long rows = (1 << 15) + 1;
        long length = rows * columns;
        try (INDArray flat = Nd4j.create(DataType.INT8, length)) {
            INDArray matrix = flat.reshape(rows, columns);
            flat.putScalar(length - 1, 6).addi(1);
            assertArray(tail(flat), "BYTE[2]", 1, 7);
            assertEquals(length - 1, flat.argMax().getLong(0));
            assertEquals(7, flat.maxNumber().intValue());
            assertArray(tail(matrix.max(1)), "BYTE[2]", 1, 7);
            assertArray(tail(matrix.getColumn(columns - 1)), "BYTE[2]", 1, 7);
            assertArray(tail(matrix.getRows(0, (int) rows - 1)), "BYTE[2]", 1, 7);
            try (INDArray products = matrix.mul(matrix.getRow(rows - 1))) {
                assertArray(tail(products), "BYTE[2]", 1, 49);
            }
            try (INDArray joined = Nd4j.concat(0, flat, Nd4j.createFromArray((byte) 9))) {
                assertArray(tail(joined), "BYTE[2]", 7, 9);
            }
            try (INDArray unsigned = flat.castTo(DataType.UINT8)) {
                assertEquals(length - 1, unsigned.scan(Conditions.equals(1)).longValue());
            }
        }
    }

    private static INDArray tail(INDArray array) {
        long length = array.length();
        return array.reshape(length).get(interval(length - 2, length));
    }

    /** A matrix that repeats one element, and so takes no memory. */
    private static INDArray repeated(long rows, long columns) {
        return Nd4j.create(sequence(1).data(), new long[] {rows, columns}, new long[2], 0, 'c', DataType.FLOAT);
    }

    private static INDArray ofRank(int rank) {
        long[] shape = new long[rank];
        Arrays.fill(shape, 1);
        shape[rank - 1] = 2;
        return sequence(shape);
    }

    private static INDArray run(String op, INDArray... inputs) {
        DynamicCustomOp call = DynamicCustomOp.builder(op).addInputs(inputs).build();
        call.addIArgument(0);
        return Nd4j.exec(call)[0];
    }
}
