package rs.nd4j.tests;

import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.vector;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDIndex;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Ops that nd4j-api builds, runs or loads wrongly in a graph. */
class GraphOpsTest {
    private final SameDiff sd = SameDiff.create();
    private final SDVariable x = sd.var("x", matrix(3, 1, 2, 3, 4, 5, 6));

    @Test
    void getPicksTheRowOfEveryIndex() {
        SDVariable rows = x.get(sd.constant(Nd4j.createFromArray(2, 0, 2)));
        for (int run = 0; run < 2; run++) {
            assertArray(rows.eval(), "DOUBLE[3, 2]", 5, 6, 1, 2, 5, 6);
        }
    }

    @Test
    void getOfOneIndexGivesOneRow() {
        assertArray(x.mul(2).get(sd.constant(Nd4j.createFromArray(1))).eval(), "DOUBLE[1, 2]", 6, 8);
    }

    @Test
    void putFollowsBothListsOfIndices() {
        SDVariable source = sd.constant(matrix(3, 10, 20, 30, 40, 50, 60));
        SDVariable result =
                x.put(sd.constant(Nd4j.createFromArray(2, 0)), source, sd.constant(Nd4j.createFromArray(1, 2)));
        assertArray(result.eval(), "DOUBLE[3, 2]", 50, 60, 3, 4, 30, 40);
    }

    @Test
    void aViewOutlivesTheResultThatItLooksInto() {
        SDVariable view = x.mul(2).getView(SDIndex.point(1));
        assertArray(view.eval(), "DOUBLE[2]", 6, 8);
        assertArray(view.add(1).eval(), "DOUBLE[2]", 7, 9);
    }

    /** The graph that the ONNX importer builds for a Clip without limits. */
    @Test
    void clippingToTheEndsOfATypeKeepsNegativeElements() throws IOException {
        int type = DataType.DOUBLE.toInt();
        SDVariable clipped = sd.clipByValue(sd.constant(vector(-3, 2)), sd.minMax(type, 0), sd.minMax(type, 1));
        assertArray(loaded(clipped), "DOUBLE[2]", -3, 2);
    }

    private INDArray loaded(SDVariable result) throws IOException {
        return SameDiff.fromFlatBuffers(sd.asFlatBuffers(false))
                .getVariable(result.name())
                .eval();
    }
}
