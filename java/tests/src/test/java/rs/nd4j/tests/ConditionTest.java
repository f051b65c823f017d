package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.nd4j.linalg.indexing.conditions.Conditions.epsEquals;
import static org.nd4j.linalg.indexing.conditions.Conditions.epsNotEquals;
import static org.nd4j.linalg.indexing.conditions.Conditions.greaterThan;
import static org.nd4j.linalg.indexing.conditions.Conditions.isFinite;
import static org.nd4j.linalg.indexing.conditions.Conditions.lessThan;
import static rs.nd4j.tests.Expect.assertArray;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.matrix;
import static rs.nd4j.tests.Expect.vector;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.indexaccum.FirstIndex;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.indexing.BooleanIndexing;
import org.nd4j.linalg.indexing.conditions.And;
import org.nd4j.linalg.indexing.conditions.BaseCondition;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.ConditionEquals;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.indexing.conditions.Not;
import org.nd4j.linalg.indexing.conditions.Or;

/** Every way to pass a condition, above all one that exists only as Java code. */
class ConditionTest {
    private static final Condition BETWEEN = new And(greaterThan(2), lessThan(7));

    private final INDArray x = matrix(2, 0, 3, 9, 5, 6, 1).dup('f');

    @Test
    void combinationsAndAUsersOwnConditionsAreEvaluated() {
        assertArray(x.cond(BETWEEN), "BOOL[2, 3]", 0, 1, 0, 1, 1, 0);
        assertArray(x.cond(new Or(new Not(BETWEEN), new MultipleOf(5))), "BOOL[2, 3]", 1, 0, 1, 1, 0, 1);
        assertArray(x.cond(new ConditionEquals(BETWEEN, new MultipleOf(3))), "BOOL[2, 3]", 0, 1, 0, 0, 1, 1);
        assertArray(x.getRow(1).castTo(DataType.INT8).cond(BETWEEN), "BOOL[3]", 1, 1, 0);
        assertArray(Nd4j.scalar(3f).cond(BETWEEN), "BOOL[]", 1);
        assertEquals(3, x.scan(BETWEEN).intValue());
        assertEquals(0, Nd4j.create(DataType.FLOAT, 0, 2).scan(BETWEEN).intValue());
    }

    @Test
    void aConditionMeansTheSameInsideACombination() {
        INDArray values = Nd4j.createFromArray(0.1f, 5, Float.NaN);
        assertArray(values.cond(new And(epsNotEquals(5), isFinite())), "BOOL[3]", 1, 0, 0);
        assertArray(values.cond(new Or(greaterThan(0.1))), "BOOL[3]", 0, 1, 0);
    }

    @Test
    void aUsersConditionSeesWholeIntegers() {
        assertArray(Nd4j.createFromArray(1L << 60, (1L << 60) + 1).cond(new MultipleOf(2)), "BOOL[2]", 1, 0);
    }

    @Test
    void theComparandTakesThePlaceOfTheConstant() {
        assertArray(x.match(5, Conditions.equals()), "BOOL[2, 3]", 0, 0, 0, 1, 0, 0);
        assertArray(x.match(5, greaterThan(1)), "BOOL[2, 3]", 0, 0, 1, 0, 1, 0);
        assertArray(x.match(3, new MultipleOf(7)), "BOOL[2, 3]", 1, 1, 1, 0, 1, 0);
        assertArray(x.match(matrix(2, 1, 2, 3, 4, 3, 2), new MultipleOf(7)), "BOOL[2, 3]", 1, 0, 1, 0, 1, 0);
        assertArray(x.match(matrix(2, 1, 2, 3, 4, 7, 0), lessThan()), "BOOL[2, 3]", 1, 0, 0, 0, 1, 0);
        assertArray(x.match(100, BETWEEN), "BOOL[2, 3]", 0, 1, 0, 1, 1, 0);
    }

    @Test
    void epsEqualsKeepsItsTolerance() {
        assertArray(x.cond(epsEquals(5.4, 0.7)), "BOOL[2, 3]", 0, 0, 0, 1, 1, 0);
        assertEquals(2, x.scan(epsEquals(5.4, 0.7)).intValue());
    }

    @Test
    void getWherePicksInRowMajorOrder() {
        assertArray(x.getWhere(0, BETWEEN), "DOUBLE[3]", 3, 5, 6);
        assertArray(x.getWhere(5, greaterThan()), "DOUBLE[2]", 9, 6);
        assertArray(Nd4j.createFromArray(2, 3).getWhere(vector(2.5, 2.5), lessThan()), "INT[1]", 2);
        assertNull(x.getWhere(9, greaterThan()));
        assertRefused(IllegalArgumentException.class, "one comparand", () -> x.getWhere(vector(1, 2), BETWEEN));
    }

    @Test
    void putWhereChangesACopy() {
        assertArray(x.putWhere(0, -1, BETWEEN), "DOUBLE[2, 3]", 0, -1, 9, -1, -1, 1);
        assertArray(x.putWhere(5, vector(-1, -2), greaterThan()), "DOUBLE[2, 3]", 0, 3, -1, 5, -2, 1);
        assertArray(x.putWhere(x.rsub(8), Nd4j.scalar(8.0), lessThan()), "DOUBLE[2, 3]", 8, 8, 9, 5, 6, 8);
        assertArray(x.putWhere(5, x.neg(), greaterThan()), "DOUBLE[2, 3]", 0, 3, -9, 5, -6, 1);
        assertEquals(0.1, x.putWhere(0, 0.1, Conditions.equals()).getDouble(0, 0));
        assertArray(x, "DOUBLE[2, 3]", 0, 3, 9, 5, 6, 1);
    }

    @Test
    void replaceWhereTestsTheArrayAndAssignIfTheValues() {
        INDArray values = vector(1, 2, 3, 4, 8, 6);
        assertArray(x.dup('f').replaceWhere(values, BETWEEN), "DOUBLE[2, 3]", 0, 2, 9, 4, 8, 1);
        assertArray(x.dup('f').assignIf(values, BETWEEN), "DOUBLE[2, 3]", 0, 3, 3, 4, 6, 6);
    }

    @Test
    void indexesAreFound() {
        assertEquals(
                1,
                BooleanIndexing.firstIndex(vector(1, 4, 6, 7), new MultipleOf(2))
                        .getLong(0));
        assertArray(BooleanIndexing.lastIndex(x, new MultipleOf(5), 0), "LONG[3]", 1, -1, -1);
        assertArray(Nd4j.getExecutioner().exec(new FirstIndex(x, BETWEEN, true, 1)), "LONG[2, 1]", 1, 0);
    }

    @Test
    void graphsEvaluateThem() {
        SameDiff graph = SameDiff.create();
        SDVariable input = graph.constant(x);
        assertArray(graph.matchCondition(input, BETWEEN).eval(), "BOOL[2, 3]", 0, 1, 0, 1, 1, 0);
        assertArray(graph.replaceWhere(input, -1, BETWEEN).eval(), "DOUBLE[2, 3]", 0, -1, 9, -1, -1, 1);
        assertArray(graph.replaceWhere(input, input.neg(), BETWEEN).eval(), "DOUBLE[2, 3]", 0, -3, 9, -5, -6, 1);
        assertArray(graph.math().lastIndex(input, BETWEEN, 1).eval(), "LONG[2]", 1, 1);
    }

    @Test
    void opsThatHaveLostTheirConditionSaySo() {
        List<Executable> calls = List.of(
                () -> BooleanIndexing.or(x, new MultipleOf(2)),
                () -> BooleanIndexing.replaceWhere(x, 0, new MultipleOf(2)),
                () -> new NDBase().matchCondition(x, BETWEEN),
                () -> new NDBase().replaceWhere(x, x, BETWEEN));
        for (Executable call : calls) {
            assertRefused(UnsupportedOperationException.class, "exists only as Java code", call);
        }
        assertArray(x, "DOUBLE[2, 3]", 0, 3, 9, 5, 6, 1);
    }

    private static final class MultipleOf extends BaseCondition {
        MultipleOf(long factor) {
            super(factor);
        }

        @Override
        public Conditions.ConditionMode conditionType() {
            return Conditions.ConditionMode.AGGREGATE;
        }

        @Override
        public Boolean apply(Number input) {
            return input.longValue() % value.longValue() == 0;
        }
    }
}
