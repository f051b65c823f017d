package example;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.bytedeco.javacpp.FloatPointer;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** The smoke test: a program that knows only ND4J, checks a few results, and names the backend that gave them. */
public final class App {
    private App() {}

    public static void main(String[] arguments) throws IOException {
        INDArray x = Nd4j.createFromArray(new float[][] {{1, 2}, {3, 4}});
        expect(x.mmul(x).addi(1), 8, 11, 16, 23);
        expect(x.sum(0), 4, 6);
        expect(x.get(NDArrayIndex.all(), NDArrayIndex.interval(1, 2)), 2, 4);
        expect(Nd4j.concat(0, x, x).argMax(1), 1, 1, 1, 1);
        expect(Transforms.allManhattanDistances(x, x, 1), 0, 4, 4, 0);
        expect(Nd4j.ones(1000, 1000).muli(2).sum(), 2_000_000);

        try (MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("smoke")) {
            expect(x.mul(x).leverageTo(workspace.getId()), 1, 4, 9, 16);
        }

        // nd4j-api also calls JavaCPP's library, which has to be there too.
        if (isWanted("pointers")) {
            try (FloatPointer foreign = new FloatPointer(5f, 6f)) {
                expect(Nd4j.create(Nd4j.createBuffer(foreign, 2, DataType.FLOAT)), 5, 6);
            }
        }

        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        Nd4j.write(stored, x);
        expect(Nd4j.read(new DataInputStream(new ByteArrayInputStream(stored.toByteArray()))), 1, 2, 3, 4);

        SameDiff graph = SameDiff.create();
        SDVariable weights = graph.var("weights", x);
        SDVariable loss = weights.mul(weights).sum();
        loss.markAsLoss();
        expect(loss.eval(), 30);
        expect(graph.calculateGradients(Map.of(), "weights").get("weights"), 2, 4, 6, 8);

        System.out.println("Ran on " + Nd4j.getBackend().getClass().getSimpleName());
    }

    private static boolean isWanted(String part) {
        return !System.getProperty("example.without", "").contains(part);
    }

    private static void expect(INDArray actual, double... expected) {
        double[] values = actual.castTo(DataType.DOUBLE).dup('c').data().asDouble();
        if (!Arrays.equals(values, expected)) {
            throw new AssertionError("Expected " + Arrays.toString(expected) + ", but got " + actual);
        }
    }
}
