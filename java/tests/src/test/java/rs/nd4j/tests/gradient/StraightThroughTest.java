package rs.nd4j.tests.gradient;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.StopGradient;
import org.nd4j.linalg.api.ops.impl.transforms.custom.FakeQuantWithMinMaxVars;
import org.nd4j.linalg.factory.Nd4j;

/** The gradients that are meant to differ from finite differences. */
class StraightThroughTest {
    private final SameDiff sd = SameDiff.create();

    @Test
    void fakeQuantizationPassesTheGradientBetweenItsOutermostLevels() {
        // The levels are -1, 0, 1 and 2, so -0.9 is inside them and 2.1 is not.
        SDVariable x = sd.var("x", Nd4j.createFromArray(-3, -0.9, 0.4, 2.1, 5));
        SDVariable min = sd.var("min", Nd4j.scalar(-0.8));
        SDVariable max = sd.var("max", Nd4j.scalar(2.2));
        SDVariable levels = new FakeQuantWithMinMaxVars(sd, x, min, max, false, 2).outputVariable();
        sd.setLossVariables(
                levels.mul(sd.constant(Nd4j.createFromArray(1.0, 2, 4, 8, 16))).sum());

        Map<String, INDArray> gradients = sd.calculateGradients(Map.of(), "x", "min", "max");
        assertArrayEquals(new double[] {0, 2, 4, 0, 0}, gradients.get("x").toDoubleVector());
        assertEquals(1, gradients.get("min").getDouble(0));
        assertEquals(24, gradients.get("max").getDouble(0));
    }

    @Test
    void stopGradientShieldsAnOpThatHasNoGradient() {
        SDVariable x = sd.var("x", Nd4j.createFromArray(1.0, 2));
        SDVariable stopped = new StopGradient(sd, x).outputVariable();
        SDVariable branch = sd.ifCond(graph -> stopped.sum().gt(0), graph -> stopped.mul(3), graph -> stopped.neg());
        sd.setLossVariables(branch.mul(x).sum());

        assertArrayEquals(
                new double[] {3, 6},
                sd.calculateGradients(Map.of(), "x").get("x").toDoubleVector());
    }
}
