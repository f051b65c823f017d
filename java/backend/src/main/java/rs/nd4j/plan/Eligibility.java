package rs.nd4j.plan;

import java.util.List;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.BaseIndexAccumulation;
import org.nd4j.linalg.api.ops.BaseReduceBoolOp;
import org.nd4j.linalg.api.ops.BaseReduceFloatOp;
import org.nd4j.linalg.api.ops.BaseReduceLongOp;
import org.nd4j.linalg.api.ops.BaseReduceSameOp;
import org.nd4j.linalg.api.ops.BaseScalarBoolOp;
import org.nd4j.linalg.api.ops.BaseScalarOp;
import org.nd4j.linalg.api.ops.BaseTransformBoolOp;
import org.nd4j.linalg.api.ops.BaseTransformFloatOp;
import org.nd4j.linalg.api.ops.BaseTransformSameOp;
import org.nd4j.linalg.api.ops.BaseTransformStrictOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.impl.controlflow.compat.BaseCompatOp;
import org.nd4j.linalg.api.ops.impl.shape.CreateView;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.BaseTensorOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Assign;
import org.nd4j.linalg.api.ops.impl.transforms.gradient.GradientBackwardsMarker;
import org.nd4j.linalg.api.ops.random.impl.DropOut;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;
import org.nd4j.linalg.api.shape.Shape;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.mend.KernelOp;
import rs.nd4j.mend.Kernels;

/** Decides whether SameDiff would do nothing with an op but call its kernel, into outputs of the declared types. */
final class Eligibility {
    private static final Set<Class<?>> KEEP_TYPE =
            Set.of(BaseTransformSameOp.class, BaseTransformStrictOp.class, BaseReduceSameOp.class);
    private static final Set<Class<?>> NEED_REAL =
            Set.of(BaseTransformFloatOp.class, BaseReduceFloatOp.class, Variance.class);
    private static final Set<Class<?>> TEST =
            Set.of(BaseScalarBoolOp.class, BaseTransformBoolOp.class, BaseReduceBoolOp.class);
    private static final Set<Class<?>> COUNT = Set.of(BaseReduceLongOp.class, BaseIndexAccumulation.class);

    /** The last extra argument of an op whose condition only Java can test. */
    private static final double JAVA_CONDITION = -1;

    /** The class whose method gives the types and shapes of an op's outputs. */
    private static final ClassValue<Class<?>> SHAPE_RULES = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> type) {
            try {
                return type.getMethod("calculateOutputShape", OpContext.class).getDeclaringClass();
            } catch (NoSuchMethodException absent) {
                return Object.class;
            }
        }
    };

    private Eligibility() {}

    /** The op's kernel, if it can be part of a plan. */
    static NativeOp kernel(DifferentialFunction op, Arguments arguments, List<SDVariable> outputs) throws NoPlan {
        require(!(op instanceof BaseCompatOp), "it is control flow");
        require(!(op instanceof BaseTensorOp), "it uses a list");
        require(!(op instanceof Assign || op instanceof CreateView), "its result shares the memory of an input");
        Class<?> rule = SHAPE_RULES.get(op.getClass());
        if (op instanceof CustomOp) {
            boolean isPlain = rule == DynamicCustomOp.class || rule == KernelOp.class;
            return named(op, isPlain && !(op instanceof GradientBackwardsMarker) ? Kernels.of(op) : null, arguments);
        }
        double[] floats = arguments.floats;
        require(floats.length < 3 || floats[floats.length - 1] != JAVA_CONDITION, "its condition is tested in Java");
        require(
                outputs.size() == 1 && outputs.get(0).dataType() == resultType(op, rule),
                "its type is not as declared");
        return Kernels.of(op);
    }

    private static NativeOp named(DifferentialFunction op, NativeOp kernel, Arguments arguments) throws NoPlan {
        require(kernel != null, "SameDiff runs it itself");
        int inputs = op.argNames().length;
        require(inputs > 0 || ((CustomOp) op).numInputArguments() == 0, "it holds its own inputs");
        boolean isComplete = inputs >= kernel.inputs()
                && arguments.integers.length >= kernel.intArgs()
                && arguments.floats.length >= kernel.floatArgs();
        require(isComplete || op instanceof KernelOp, "it lacks arguments");
        return kernel;
    }

    /** What nd4j-api would allocate for a numbered op, whatever the graph declares. */
    private static DataType resultType(DifferentialFunction op, Class<?> rule) throws NoPlan {
        SDVariable[] inputs = op.args();
        require(inputs.length == 1 || inputs.length == 2, "Java works out its shape");
        DataType x = inputs[0].dataType();
        if (op instanceof ScalarOp) {
            require(inputs.length == 2 || ((ScalarOp) op).scalar() != null, "it lacks its scalar");
        } else if (inputs.length == 2 && !Arguments.readsAxes(op)) {
            require(inputs[1].dataType() == x, "its inputs differ in type");
        }
        if (rule == BaseScalarOp.class) {
            DataType scalar = inputs.length == 2
                    ? inputs[1].dataType()
                    : ((ScalarOp) op).scalar().dataType();
            require(Shape.pickPairwiseDataType(x, scalar) == x, "its scalar is wider than its input");
            return x;
        } else if (KEEP_TYPE.contains(rule) || (NEED_REAL.contains(rule) || isDropout(op)) && x.isFPType()) {
            return x;
        } else if (TEST.contains(rule)) {
            return DataType.BOOL;
        }
        require(COUNT.contains(rule), "Java works out its type or its shape");
        return DataType.INT64;
    }

    /** Their mends give both the type and the shape of their input. */
    private static boolean isDropout(DifferentialFunction op) {
        return op instanceof DropOut || op instanceof DropOutInverted;
    }

    private static void require(boolean condition, String otherwise) throws NoPlan {
        if (!condition) {
            throw new NoPlan(otherwise);
        }
    }
}
