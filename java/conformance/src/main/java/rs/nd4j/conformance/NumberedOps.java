package rs.nd4j.conformance;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.BaseTransformBoolOp;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;

/** Runs a numbered op through its nd4j-api class, by the public constructor that a call's arguments fill exactly. */
final class NumberedOps {
    private static final String ROOT = "org.nd4j.linalg.api.ops.";
    private static final List<String> PACKAGES = List.of("impl.transforms.", "impl.", "");
    private static final Map<String, List<Constructor<?>>> CONSTRUCTORS = new HashMap<>();

    private NumberedOps() {}

    static INDArray run(Invocation invocation, List<INDArray> arrays) {
        // An output that a generic test added has no place in the constructor.
        int written = Math.min(arrays.size(), invocation.call.operands.size());
        Op op = construct(invocation, arrays.subList(0, written));
        if (arrays.size() > written) {
            op.setZ(arrays.get(written));
        } else if (op.z() == op.x() && invocation.arrays(true).length == 0 && !invocation.isMarked(Mark.INPLACE)) {
            op.setZ(null);
        }
        if (invocation.isMarked(Mark.EXTRAARGS)) {
            ((DifferentialFunction) op)
                    .setExtraArgs(Arrays.stream(invocation.floats).boxed().toArray());
        }
        if (op instanceof BaseReduceOp) {
            BaseReduceOp reduction = (BaseReduceOp) op;
            reduction.setKeepDims(reduction.isKeepDims() || invocation.isMarked(Mark.KEEPDIMS));
            reduction.setComplex(reduction.isComplexAccumulation() || invocation.isMarked(Mark.ALLPAIRS));
        }
        invocation.reached = table(op) + "/" + op.opNum();
        return Nd4j.getExecutioner().exec(op);
    }

    /** The table of docs/call-frame.md that serves the op, in lower case. */
    private static String table(Op op) {
        Op.Type type = ((DifferentialFunction) op).opType();
        if (op instanceof TransformOp) {
            type = ((TransformOp) op).getOpType();
            if (op.y() != null) {
                return op instanceof BaseTransformBoolOp ? "pairwisebool" : "pairwise";
            }
        } else if (op instanceof Variance) {
            type = Op.Type.SUMMARYSTATS;
        } else if (op instanceof ReduceOp) {
            type = ((ReduceOp) op).getOpType();
        } else if (op instanceof ScalarOp) {
            type = ((ScalarOp) op).getOpType();
        } else if (op instanceof BroadcastOp) {
            type = ((BroadcastOp) op).getOpType();
        }
        return type.name().replace("_", "").toLowerCase(Locale.ROOT);
    }

    private static Op construct(Invocation invocation, List<INDArray> arrays) {
        for (Constructor<?> constructor : CONSTRUCTORS.computeIfAbsent(invocation.call.op, NumberedOps::constructors)) {
            Arguments arguments = new Arguments(invocation, arrays);
            Object[] values = Arrays.stream(constructor.getParameterTypes())
                    .map(arguments::take)
                    .toArray();
            // Scalar ops take their axes from a setter.
            int[] axes =
                    ScalarOp.class.isAssignableFrom(constructor.getDeclaringClass()) ? arguments.axes() : new int[0];
            if (arguments.areUsedUp() && !Arrays.asList(values).contains(null)) {
                Op op = (Op) reflect(() -> constructor.newInstance(values));
                if (axes.length > 0) {
                    ((ScalarOp) op).setDimension(axes);
                }
                return op;
            }
        }
        throw new BadCase("no constructor of " + invocation.call.op + " takes these operands and arguments");
    }

    private static List<Constructor<?>> constructors(String name) {
        for (String prefix : PACKAGES) {
            String className = ROOT + prefix + name;
            if (Op.class.getResource("/" + className.replace('.', '/') + ".class") != null) {
                return Arrays.stream(reflect(() -> Class.forName(className)).getConstructors())
                        .sorted(Comparator.comparing(Constructor::toString))
                        .collect(Collectors.toList());
            }
        }
        throw new BadCase("nd4j-api has no op class " + name);
    }

    /** {@code lessThan:0.5} is {@code Conditions.lessThan(0.5)}. */
    private static Condition condition(String text) {
        String[] parts = text.split(":");
        Object[] values = Arrays.stream(parts).skip(1).map(Syntax::number).toArray();
        Method factory = Arrays.stream(Conditions.class.getDeclaredMethods())
                .filter(method -> method.getName().equals(parts[0]) && method.getParameterCount() == values.length)
                .findFirst()
                .orElseThrow(() -> new BadCase("unknown condition " + text));
        return (Condition) reflect(() -> factory.invoke(null, values));
    }

    private static <T> T reflect(Callable<T> action) {
        try {
            return action.call();
        } catch (InvocationTargetException e) {
            throw new IllegalArgumentException(e.getCause());
        } catch (Exception e) {
            throw new BadCase(e.toString());
        }
    }

    /** Hands out a call's arguments by the type of parameter; null when that kind has run out. */
    private static final class Arguments {
        private final Deque<INDArray> arrays;
        private final Deque<Long> ints = new ArrayDeque<>();
        private final Deque<Double> floats = new ArrayDeque<>();
        private final Deque<Boolean> booleans;
        private final Deque<Condition> conditions = new ArrayDeque<>();

        Arguments(Invocation invocation, List<INDArray> arrays) {
            this.arrays = new ArrayDeque<>(arrays);
            this.booleans = new ArrayDeque<>(invocation.call.booleans());
            Arrays.stream(invocation.ints).forEach(ints::add);
            Arrays.stream(invocation.floats).forEach(floats::add);
            invocation.call.condition().map(NumberedOps::condition).ifPresent(conditions::add);
        }

        Object take(Class<?> parameter) {
            if (parameter == INDArray.class) {
                return arrays.poll();
            } else if (parameter == double.class || parameter == Number.class) {
                return floats.poll();
            } else if (parameter == boolean.class) {
                return booleans.poll();
            } else if (parameter == long.class) {
                return ints.poll();
            } else if (parameter == int.class) {
                return ints.isEmpty() ? null : ints.poll().intValue();
            } else if (parameter == int[].class) {
                return axes();
            }
            return parameter == Condition.class ? conditions.poll() : null;
        }

        int[] axes() {
            int[] axes = ints.stream().mapToInt(Long::intValue).toArray();
            ints.clear();
            return axes;
        }

        boolean areUsedUp() {
            return Stream.of(arrays, ints, floats, booleans, conditions).allMatch(Deque::isEmpty);
        }
    }
}
