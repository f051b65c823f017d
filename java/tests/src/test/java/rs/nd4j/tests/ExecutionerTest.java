package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.sequence;
import static rs.nd4j.tests.Expect.vector;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner;
import org.nd4j.linalg.api.ops.impl.broadcast.BroadcastAddOp;
import org.nd4j.linalg.api.ops.impl.indexaccum.FirstIndex;
import org.nd4j.linalg.api.ops.impl.reduce.same.Sum;
import org.nd4j.linalg.api.ops.impl.reduce3.ManhattanDistance;
import org.nd4j.linalg.api.ops.impl.scalar.ScalarAdd;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterUpdate;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.Eps;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.RelativeError;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.AddOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.CopyOp;
import org.nd4j.linalg.api.ops.impl.transforms.same.Abs;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Log;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tanh;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.exception.ND4JOpProfilerException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.profiler.ProfilerConfig;
import org.nd4j.nativeblas.NativeOpsHolder;

class ExecutionerTest {
    private final OpExecutioner executioner = Nd4j.getExecutioner();

    @AfterEach
    void restoreTheProfiler() {
        executioner.setProfilingConfig(ProfilerConfig.builder().build());
    }

    @Test
    void aProductThatAddsToANewOutputFindsZerosThere() {
        long[] shape = {100, 100};
        INDArray ones = Nd4j.ones(DataType.FLOAT, shape);
        for (boolean supplied : new boolean[] {false, true}) {
            // Leaves a dirty block of the result's size for the allocator to recycle.
            Nd4j.ones(DataType.FLOAT, shape).close();
            var product =
                    DynamicCustomOp.builder("matmul").addInputs(ones, ones).addFloatingPointArguments(1.0, 1.0);
            if (supplied) {
                product.addOutputs(Nd4j.createUninitializedDetached(DataType.FLOAT, shape));
            }
            assertEquals(100, Nd4j.exec(product.build())[0].maxNumber().intValue());
        }
    }

    @Test
    void reportsACpuWithoutDevices() {
        assertEquals("rs.nd4j.RustBackend", Nd4j.getBackend().getClass().getName());
        assertEquals("CPU", executioner.getEnvironmentInformation().get("backend"));
        var nativeOps = NativeOpsHolder.getInstance().getDeviceNativeOps();
        assertEquals(0, nativeOps.getAvailableDevices());
        assertRefused(UnsupportedOperationException.class, "getAllCustomOps", nativeOps::getAllCustomOps);
    }

    @Test
    void aMissingOutputIsAllocatedAndGivenToTheOp() {
        ScalarAdd op = new ScalarAdd(sequence(2, 2).dup('f'), null, null, 10);
        INDArray result = executioner.exec(op);
        assertSame(result, op.z());
        assertEquals('f', result.ordering());
        assertArray(result, "FLOAT[2, 2]", 10, 11, 12, 13);
    }

    @Test
    void scalarsCanDifferBetweenSubArrays() {
        ScalarAdd op = new ScalarAdd(matrix(2, 1, 2, 3, 4), vector(10, 20), null, 0);
        op.setDimension(1);
        assertArray(executioner.exec(op), "DOUBLE[2, 2]", 11, 12, 23, 24);
    }

    @Test
    void broadcastsAlongTheGivenAxis() {
        INDArray x = matrix(2, 1, 2, 3, 4);
        assertArray(executioner.exec(new BroadcastAddOp(x, vector(10, 20), x, 0)), "DOUBLE[2, 2]", 11, 12, 23, 24);
    }

    @Test
    void reductionsNormaliseTheirAxes() {
        INDArray x = sequence(2, 3, 2);
        assertArray(executioner.exec(new Sum(x, -1, 0, 2)), "FLOAT[3]", 14, 22, 30);
        assertArray(executioner.exec(new Sum(x, true, 0, 2)), "FLOAT[1, 3, 1]", 14, 22, 30);
        assertArray(executioner.exec(new Sum(x, Integer.MAX_VALUE)), "FLOAT[]", 66);
        assertArray(executioner.exec(new Sum(Nd4j.create(0, 2), 0)), "FLOAT[2]", 0, 0);
        assertRefused(ND4JIllegalStateException.class, "[3]", () -> executioner.exec(new Sum(x, Nd4j.create(4), 0, 2)));
    }

    @Test
    void anEmptyListOfAxesCanMeanACopy() {
        Sum sum = new Sum(sequence(3));
        sum.setEmptyReduce(true);
        assertArray(executioner.exec(sum), "FLOAT[3]", 0, 1, 2);
    }

    @Test
    void reductionsPassTheirFlags() {
        assertArray(executioner.exec(new Variance(vector(1, 3), true)), "DOUBLE[]", 2);
        assertArray(executioner.exec(new Variance(vector(1, 3), false)), "DOUBLE[]", 1);
        INDArray distances = executioner.exec(new ManhattanDistance(sequence(2, 2), sequence(3, 2), true, 1));
        assertArray(distances, "FLOAT[2, 3]", 0, 4, 8, 4, 0, 4);
        assertArray(executioner.exec(new FirstIndex(sequence(2, 3), Conditions.greaterThan(1), 1)), "LONG[2]", 2, 0);
    }

    @Test
    void classesWithAnotherOpsNumberRunTheirOwn() {
        INDArray x = vector(-3, 1);
        INDArray y = vector(-3, 3);
        assertArray(executioner.exec(new CopyOp(x, x.ulike())), "DOUBLE[2]", -3, 1);
        assertArray(executioner.exec(new Eps(x, y, Nd4j.create(DataType.BOOL, 2))), "BOOL[2]", 1, 0);
        assertArray(executioner.exec(new RelativeError(x, y, x.ulike())), "DOUBLE[2]", 0, 0.5);
    }

    @Test
    void wrongTypesAreRefusedAsOnNd4jNative() {
        assertRefused(
                IllegalArgumentException.class,
                "floating",
                () -> executioner.exec(new Tanh(Nd4j.createFromArray(1, 2))));
    }

    @Test
    void aMissingOpIsNamed() {
        Abs numbered = new Abs(sequence(2)) {
            @Override
            public int opNum() {
                return 999;
            }
        };
        assertRefused(ND4JIllegalStateException.class, "[abs]", () -> executioner.exec(numbered));
        DynamicCustomOp named = new DynamicCustomOp("no_such_op", new INDArray[] {sequence(2)}, null);
        assertRefused(ND4JIllegalStateException.class, "no_such_op", () -> executioner.exec(named));
    }

    @Test
    void aCustomOpInPlaceOverwritesItsInput() {
        INDArray x = vector(1, 2);
        executioner.exec(DynamicCustomOp.builder("clipbyvalue")
                .addFloatingPointArguments(0.0, 1.5)
                .addInputs(x)
                .callInplace(true)
                .build());
        assertArray(x, "DOUBLE[2]", 1, 1.5);
    }

    @Test
    void aContextReplacesTheOpsArrays() {
        OpContext context = executioner.buildContext();
        context.setInputArrays(matrix(2, 1, 2), vector(10, 20));
        AddOp add = new AddOp();
        assertTrue(executioner.calculateOutputShape(add).isEmpty());
        assertArrayEquals(
                new long[] {2, 2},
                executioner.calculateOutputShape(add, context).get(0).getShape());
        executioner.exec(add, context);
        assertArray(context.getOutputArray(0), "DOUBLE[2, 2]", 11, 21, 12, 22);
        assertEquals(0, add.numOutputArguments());
    }

    @Test
    void descriptorsCarryNd4jNativesHashes() {
        assertEquals(
                -273014250715117663L,
                executioner.getCustomOperations().get("matmul").getHash());
    }

    @Test
    void panicsOnNanOnlyWhenAsked() {
        assertArray(executioner.exec(new Log(vector(-1))), "DOUBLE[1]", Double.NaN);
        executioner.setProfilingConfig(
                ProfilerConfig.builder().checkForNAN(true).build());
        assertThrows(ND4JOpProfilerException.class, () -> executioner.exec(new Log(vector(-1, 1))));
        assertThrows(ND4JOpProfilerException.class, () -> vector(0, 1).div(vector(0, 1)));
    }

    @Test
    @SuppressWarnings("deprecation") // DL4J's embedding layers still train through it.
    void scatterUpdateAddsRepeatedIndices() {
        INDArray table = Nd4j.zeros(3, 2);
        executioner.scatterUpdate(
                ScatterUpdate.UpdateOp.ADD, table, Nd4j.createFromArray(2, 0, 2), sequence(3, 2), new int[] {1});
        assertArray(table, "FLOAT[3, 2]", 2, 3, 0, 0, 4, 6);
        assertRefused(
                IllegalStateException.class,
                "3 updates",
                () -> executioner.scatterUpdate(
                        ScatterUpdate.UpdateOp.ADD, table, Nd4j.createFromArray(1), sequence(3, 2), new int[] {1}));
    }

    @Test
    void inspectsAnArray() {
        INDArrayStatistics statistics = executioner.inspectArray(Nd4j.createFromArray(-2, 0, 2, 4));
        assertEquals(-2, statistics.getMinValue());
        assertEquals(4, statistics.getMaxValue());
        assertEquals(1, statistics.getMeanValue());
        assertEquals(Math.sqrt(5), statistics.getStdDevValue(), 1e-12);
        assertEquals(
                List.of(1L, 1L, 2L),
                List.of(statistics.getCountNegative(), statistics.getCountZero(), statistics.getCountPositive()));
    }

    /** The expected layouts and offsets are nd4j-native's. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "c | 1   | [1, 3, 4, 8192, 4, 99]        | [0, 1, 2, 3, 12, 13, 14, 15]",
                "f | 2   | [1, 4, 6, 8192, 6, 102]       | [0, 2, 4, 1, 3, 5]",
                "c | 1 0 | [2, 2, 3, 12, 4, 8192, 4, 99] | [0, 1, 2, 3]",
                "f | 0 2 | [2, 2, 4, 1, 6, 8192, 0, 102] | [0, 2, 4]"
            })
    void describesSubArrays(char order, String axes, String layout, String offsets) {
        int[] dimensions =
                Arrays.stream(axes.split(" ")).mapToInt(Integer::parseInt).toArray();
        INDArray array = Nd4j.create(DataType.FLOAT, new long[] {2, 3, 4}, order);
        var tads = executioner.getTADManager().getTADOnlyShapeInfo(array, dimensions);
        assertEquals(layout, Arrays.toString(tads.getFirst().asLong()));
        assertEquals(offsets, Arrays.toString(tads.getSecond().asLong()));
    }
}
