package rs.nd4j.tests.gradient;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.imports.converters.DifferentialFunctionClassHolder;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.factory.Nd4j;

/** A new graph, and seeded DOUBLE inputs for it. */
final class Sample {
    final SameDiff sd = SameDiff.create();
    final List<String> variables = new ArrayList<>();
    private final Random random;

    Sample(long seed) {
        random = new Random(seed);
    }

    /** A variable of either sign, away from 0. */
    SDVariable any(long... shape) {
        return variable(draw(this::signed, shape));
    }

    SDVariable positive(long... shape) {
        return between(0.3, 2.2, shape);
    }

    SDVariable between(double low, double high, long... shape) {
        return variable(draw(() -> low + (high - low) * random.nextDouble(), shape));
    }

    SDVariable variable(INDArray values) {
        variables.add("v" + variables.size());
        return sd.var(variables.get(variables.size() - 1), values);
    }

    SDVariable constant(long... shape) {
        return sd.constant(values(shape));
    }

    INDArray values(long... shape) {
        return draw(this::signed, shape);
    }

    SDVariable ints(int... values) {
        return sd.constant(Nd4j.createFromArray(values));
    }

    SDVariable integer(int value) {
        return sd.constant(Nd4j.scalar(value));
    }

    SDVariable rows(int[]... rows) {
        return sd.constant(Nd4j.createFromArray(rows));
    }

    static int[] row(int... values) {
        return values;
    }

    /** The elements of several results in one vector. */
    SDVariable all(SDVariable... results) {
        return sd.concat(0, Arrays.stream(results).map(each -> each.reshape(-1)).toArray(SDVariable[]::new));
    }

    /** Adds an op as an importer does, which reaches those that have no method in SameDiff. */
    SDVariable[] imported(String name, Consumer<DynamicCustomOp> arguments, SDVariable... inputs) {
        try {
            DifferentialFunction model =
                    DifferentialFunctionClassHolder.getInstance().getInstance(name);
            DifferentialFunction op = model.getClass().getConstructor().newInstance();
            op.setSameDiff(sd);
            op.setOwnName(sd.getOpName(name));
            sd.addArgsFor(inputs, op);
            if (op instanceof DynamicCustomOp) {
                arguments.accept((DynamicCustomOp) op);
            }
            return op.outputVariables();
        } catch (ReflectiveOperationException missing) {
            throw new AssertionError(missing);
        }
    }

    SDVariable imported(String name, SDVariable... inputs) {
        return imported(name, op -> {}, inputs)[0];
    }

    private double signed() {
        return (0.15 + 1.5 * random.nextDouble()) * (random.nextBoolean() ? 1 : -1);
    }

    private static INDArray draw(DoubleSupplier source, long[] shape) {
        double[] values = DoubleStream.generate(source)
                .limit(shape.length == 0 ? 1 : ArrayUtil.prodLong(shape))
                .toArray();
        return shape.length == 0 ? Nd4j.scalar(values[0]) : Nd4j.create(values, shape, DataType.DOUBLE);
    }
}
