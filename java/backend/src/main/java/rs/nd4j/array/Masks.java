package rs.nd4j.array;

import java.util.Arrays;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.transforms.bool.MatchConditionTransform;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.And;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.ConditionEquals;
import org.nd4j.linalg.indexing.conditions.Conditions.ConditionMode;
import org.nd4j.linalg.indexing.conditions.Not;
import org.nd4j.linalg.indexing.conditions.Or;
import rs.nd4j.call.Call;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Fields;
import rs.nd4j.ffi.Registry;

/**
 * Finds which elements meet a {@link Condition}. One that names a mode runs as a kernel. The others, such as
 * {@link And} and a user's own, exist only as Java code.
 */
public final class Masks {
    /** Where the ops that test a condition keep its constant, among their extra arguments. */
    private static final int CONSTANT = 0;

    private Masks() {}

    static boolean needsJava(Condition condition) {
        return ApiVersion.HAS_CONDITION_MODES
                && (condition.conditionType() == null || condition.conditionType() == ConditionMode.AGGREGATE);
    }

    /** A BOOL array of x's shape. */
    public static INDArray of(INDArray x, Condition condition) {
        if (!needsJava(condition)) {
            return Nd4j.exec(kernel(x, condition));
        }
        return evaluate(x, test(flat(x), condition));
    }

    /** Tests against the number in place of the condition's own constant. */
    static INDArray against(INDArray x, Number comparand, Condition condition) {
        if (needsJava(condition)) {
            condition.setValue(comparand);
            return of(x, condition);
        }
        // Most of nd4j-api's conditions ignore setValue.
        MatchConditionTransform op = kernel(x, condition);
        op.extraArgs()[CONSTANT] = comparand.doubleValue();
        return Nd4j.exec(op);
    }

    /** Tests each element against its own comparand, in row-major order, or all of them against a single one. */
    static INDArray against(INDArray x, INDArray comparands, Condition condition) {
        if (comparands.length() == 1) {
            return against(x, comparands.getNumber(0), condition);
        }
        if (comparands.length() != x.length()) {
            throw new IllegalArgumentException("A condition needs one comparand, or one for each element of shape "
                    + Arrays.toString(x.shape()) + ", but got shape " + Arrays.toString(comparands.shape()));
        }
        if (!needsJava(condition)) {
            // The op needs one type, and an integer type would cut the fractions off the comparands.
            DataType type = x.isR() || x.dataType() == comparands.dataType() ? x.dataType() : DataType.DOUBLE;
            MatchConditionTransform op = kernel(x.castTo(type), condition);
            op.setY(comparands.castTo(type));
            return Nd4j.exec(op);
        }
        INDArray constants = flat(comparands);
        LongPredicate test = test(flat(x), condition);
        return evaluate(x, i -> {
            condition.setValue(constants.getNumber(i));
            return test.test(i);
        });
    }

    /** A vector of the elements that the mask marks, in row-major order. Like nd4j-api, it gives null for none. */
    static INDArray pick(INDArray x, INDArray mask) {
        if (!mask.any()) {
            return null;
        }
        INDArray positions = Nd4j.where(flat(mask), null, null)[0];
        INDArray picked = RustArray.uninitialized(x.dataType(), positions.shape(), Nd4j.order());
        Rearranging.gather(flat(x), positions, 0, picked);
        return picked;
    }

    /** Writes the replacement, of one element or as many as x, where the mask is set, and x elsewhere. */
    public static INDArray replace(INDArray x, INDArray mask, INDArray replacement, INDArray result) {
        if (x.isEmpty()) {
            return result;
        }
        INDArray values = replacement.castTo(x.dataType());
        values = values.length() == 1 ? RustArray.view(values, 0, x.shape(), new long[x.rank()]) : shaped(values, x);
        Call.to(Registry.named("select"))
                .input(shaped(mask, x))
                .input(values)
                .input(x)
                .output(result)
                .run();
        return result;
    }

    private static MatchConditionTransform kernel(INDArray x, Condition condition) {
        return new MatchConditionTransform(x, blank(x), condition.epsThreshold(), condition);
    }

    /**
     * Takes combinations apart, so that a condition means the same inside one as alone. The Java forms of nd4j-api's
     * conditions differ from their kernels: some round to FLOAT, and that of epsNotEquals tests for equality.
     */
    private static LongPredicate test(INDArray vector, Condition condition) {
        Class<?> kind = condition.getClass();
        if (!needsJava(condition)) {
            DataBuffer met = of(vector, condition).data();
            return i -> met.getLong(i) != 0;
        } else if (kind == Not.class) {
            return test(vector, (Condition) Fields.read(condition, kind, "opposite"))
                    .negate();
        } else if (kind == And.class) {
            return parts(vector, condition).reduce(i -> true, LongPredicate::and);
        } else if (kind == Or.class) {
            return parts(vector, condition).reduce(i -> false, LongPredicate::or);
        } else if (kind == ConditionEquals.class) {
            return parts(vector, condition).reduce(i -> true, (a, b) -> i -> a.test(i) == b.test(i));
        }
        return i -> condition.apply(element(vector, i));
    }

    private static Stream<LongPredicate> parts(INDArray vector, Condition combination) {
        return Arrays.stream((Condition[]) Fields.read(combination, combination.getClass(), "conditions"))
                .map(part -> test(vector, part));
    }

    /** A Long would show the upper half of UINT64 as negative. */
    private static Number element(INDArray vector, long i) {
        if (vector.dataType() == DataType.UINT64 && vector.getLong(i) < 0) {
            return vector.getDouble(i);
        }
        return vector.getNumber(i);
    }

    private static INDArray evaluate(INDArray x, LongPredicate test) {
        INDArray mask = blank(x);
        for (long i = 0; i < mask.length(); i++) {
            mask.data().put(i, test.test(i));
        }
        return mask;
    }

    private static INDArray blank(INDArray x) {
        boolean shapeless = x.isEmpty() && x.rank() == 0;
        return shapeless ? Nd4j.empty(DataType.BOOL) : RustArray.uninitialized(DataType.BOOL, x.shape(), 'c');
    }

    private static INDArray flat(INDArray array) {
        return array.isEmpty() ? array : array.reshape('c', new long[] {array.length()});
    }

    private static INDArray shaped(INDArray array, INDArray like) {
        return array.equalShapes(like) ? array : array.reshape('c', like.shape());
    }
}
