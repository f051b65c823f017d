package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** Rows that are too long to be copied whole. */
class LongLanesTest {
    @Test
    void ranksPutNanLastAndEqualElementsInTheirOrder() {
        double[][] rows = rows(40_000);
        rows[0][0] = Double.NaN;
        for (char order : new char[] {'c', 'f'}) {
            INDArray x = Nd4j.createFromArray(rows).dup(order);
            INDArray top = Nd4j.exec(op("top_k", x).addIntegerArguments(1, 300).build())[1];
            for (int row = 0; row < rows.length; row++) {
                double[] values = rows[row];
                int[] ranked = IntStream.range(0, values.length)
                        .boxed()
                        .sorted(Comparator.comparingDouble(index -> -values[index]))
                        .mapToInt(index -> index)
                        .toArray();
                assertArrayEquals(
                        IntStream.of(ranked).limit(300).toArray(),
                        top.getRow(row).toIntVector());
                for (int n : new int[] {70, 20_000, 39_999}) {
                    INDArray nth = Nd4j.exec(op("nth_element", x, Nd4j.scalar(n))
                            .addIntegerArguments(1)
                            .build())[0];
                    assertEquals(values[ranked[n]], nth.getDouble(row));
                }
            }
        }
    }

    @Test
    void softmaxGivesTheSameInPlace() {
        for (String name : new String[] {"softmax", "log_softmax"}) {
            INDArray x = Nd4j.createFromArray(rows(300_000)).divi(100);
            INDArray expected = Nd4j.exec(op(name, x).build())[0];
            Nd4j.exec(op(name, x).addOutputs(x).build());
            assertEquals(0, x.div(expected).subi(1).amaxNumber().doubleValue(), 1e-12);
        }
    }

    private static double[][] rows(int length) {
        Random random = new Random(1);
        return IntStream.range(0, 2)
                .mapToObj(row -> random.ints(length, 1, 1000).asDoubleStream().toArray())
                .toArray(double[][]::new);
    }

    private static DynamicCustomOp.DynamicCustomOpsBuilder op(String name, INDArray... inputs) {
        return DynamicCustomOp.builder(name).addInputs(inputs);
    }
}
