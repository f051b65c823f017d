package rs.nd4j.tests;

import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.vector;

import org.junit.jupiter.api.Test;
import org.nd4j.enums.PartitionMode;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.same.Sum;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;

/** The methods of {@code NDBase}, {@code Nd4j.math} and {@code Nd4j.nn} whose ops nd4j-api builds wrongly. */
class NamespacesTest {
    private final NDBase base = new NDBase();
    private final INDArray x = matrix(2, 1, 2, 3, 4, 5, 6);

    @Test
    void logSoftmaxFollowsItsAxis() {
        INDArray logits = matrix(2, 0, 7, Math.log(3), 7);
        assertArray(
                Nd4j.nn.logSoftmax(logits, 0),
                "DOUBLE[2, 2]",
                Math.log(0.25),
                Math.log(0.5),
                Math.log(0.75),
                Math.log(0.5));
    }

    @Test
    void reductionsTakeTheirAxesFromAnArray() {
        INDArray axes = Nd4j.createFromArray(1);
        assertArray(base.mean(x, axes), "DOUBLE[2]", 2, 5);
        assertArray(Nd4j.math.reduceMax(x, axes, true), "DOUBLE[2, 1]", 3, 6);
        assertArray(Nd4j.math.sum(x.castTo(axes.dataType()), axes), "INT[2]", 6, 15);
        assertArray(axes, "INT[1]", 1);
    }

    @Test
    void anOutputOfIntegersThatWasMeantAsOneStaysOne() {
        INDArray total = Nd4j.createFromArray(0);
        Nd4j.exec(new Sum(x.castTo(total.dataType()), total));
        assertArray(total, "INT[1]", 21);
    }

    @Test
    void indicesAreNotTakenForTheOutput() {
        INDArray indices = Nd4j.createFromArray(1, 0);
        assertArray(base.permute(x, indices), "DOUBLE[3, 2]", 1, 4, 2, 5, 3, 6);
        assertArray(Nd4j.math.embeddingLookup(x, indices, PartitionMode.MOD), "DOUBLE[2, 3]", 4, 5, 6, 1, 2, 3);
    }

    @Test
    void layerNormAddsItsBias() {
        INDArray result = Nd4j.nn.layerNorm(matrix(2, 1, 3, 8, 4), vector(2, 3), vector(10, 20), false, 1);
        assertArray(result, "DOUBLE[2, 2]", 8, 23, 12, 17);
    }

    @Test
    void assignWritesIntoItsFirstArgument() {
        INDArray row = vector(7, 8, 9);
        assertArray(base.assign(x, row), "DOUBLE[2, 3]", 7, 8, 9, 7, 8, 9);
        assertArray(x, "DOUBLE[2, 3]", 7, 8, 9, 7, 8, 9);
        assertArray(row, "DOUBLE[3]", 7, 8, 9);
    }

    @Test
    void splitTakesItsCountFromAnArray() {
        assertArray(base.split(x, Nd4j.scalar(3), 1)[2], "DOUBLE[2, 1]", 3, 6);
    }

    @Test
    void opsWithoutAnOutputGetOne() {
        assertArray(Nd4j.math.isNaN(vector(1, Double.NaN)), "BOOL[2]", 0, 1);
        assertArray(Nd4j.nn.prelu(matrix(1, -2, 3), vector(0.5), 1), "DOUBLE[1, 2]", -1, 3);
        assertArray(Nd4j.nn.sigmoidDerivative(vector(0), vector(8)), "DOUBLE[1]", 2);
        assertArray(base.setShape(x, Nd4j.createFromArray(3, 2))[0], "DOUBLE[3, 2]", 1, 2, 3, 4, 5, 6);
    }
}
