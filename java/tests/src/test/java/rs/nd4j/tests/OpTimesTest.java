package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.ChildJvm.assertLine;

import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.custom.Roll;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.Doctor;

class OpTimesTest {
    private static final String TIMES = " +[\\d.]+ +[\\d.]+ +[\\d.]+% +";

    @Test
    void countsTheCallsOfAllThreadsByOp() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=ops").run(Work.class, "0");
        assertLine("2001" + TIMES + "matmul", table);
        assertLine("1" + TIMES + "roll \\(plan\\)", table);
        assertLine("1" + TIMES + "roll", table);

        String[] row = table.lines()
                .filter(line -> line.endsWith(" matmul"))
                .findAny()
                .orElseThrow()
                .strip()
                .split(" +");
        double totalMillis = Double.parseDouble(row[1]);
        assertTrue(totalMillis > 0, table);
        assertEquals(totalMillis * 1000 / 2001, Double.parseDouble(row[2]), 0.01, table);
    }

    @Test
    void splitsOpsByShapesUntilTheTableIsFull() throws Exception {
        String table = ChildJvm.quick("-Drs.nd4j.profile=shapes").run(Work.class, "10100");
        assertLine("2000" + TIMES + "\\Qmatmul FLOAT[2,3] FLOAT[3,2]f -> FLOAT[2,2]\\Ef?", table);
        assertLine("1" + TIMES + "\\Qmatmul FLOAT[3,2]f FLOAT[2,3] -> FLOAT[3,3]\\Ef?", table);
        assertLine("1" + TIMES + "\\Qroll INT64[2]s -> INT64[2]\\E", table);
        assertLine("\\d+" + TIMES + "\\QScalar.add_scalar (other shapes)\\E", table);
        assertTrue(table.lines().count() < 10_050);
    }

    @Test
    void refusesAnUnknownKindOfTable() throws Exception {
        String report = ChildJvm.quick("-Drs.nd4j.profile=yes").exitWith(1, Doctor.class);
        assertLine(".*rs.nd4j.profile must be ops or shapes, got 'yes'", report);
    }

    static final class Work {
        public static void main(String[] args) throws InterruptedException {
            INDArray matrix = Nd4j.ones(2, 3);
            Runnable products = () -> {
                for (int i = 0; i < 1000; i++) {
                    matrix.mmul(matrix.transpose().dup('f'));
                }
            };
            Thread other = new Thread(products);
            other.start();
            products.run();
            other.join();
            matrix.transpose().dup('f').mmul(matrix);
            Nd4j.exec(new Roll(matrix.castTo(DataType.INT64).getColumn(1), 1));

            for (int length = 1; length <= Integer.parseInt(args[0]); length++) {
                Nd4j.create(DataType.INT8, length).addi(1);
            }
        }
    }
}
