package rs.nd4j.plan;

import java.util.Arrays;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import rs.nd4j.compat.ApiVersion;

/** What the executioner would give an op's kernel besides arrays. */
final class Arguments {
    private static final long[] NO_INTEGERS = {};
    private static final double[] NO_FLOATS = {};
    private static final boolean[] NO_BOOLEANS = {};
    private static final DataType[] NO_TYPES = {};
    private static final String[] NO_STRINGS = {};

    /** Whether a class gives the kernel just what is in its lists of arguments. */
    private static final ClassValue<Boolean> PASSES_ITS_LISTS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            Set<String> getters = Set.of("iArgs", "tArgs", "bArgs", "dArgs");
            return DynamicCustomOp.class.isAssignableFrom(type)
                    && Arrays.stream(type.getMethods())
                            .filter(method -> getters.contains(method.getName()))
                            .allMatch(method -> method.getDeclaringClass() == DynamicCustomOp.class);
        }
    };

    final long[] integers;
    final double[] floats;
    final boolean[] booleans;
    final DataType[] types;
    final String[] strings;

    private Arguments(long[] integers, double[] floats, boolean[] booleans, DataType[] types, String[] strings) {
        // Each call of a graph reads these for every op, and shared empty arrays stay in the cache.
        this.integers = integers.length == 0 ? NO_INTEGERS : integers;
        this.floats = floats.length == 0 ? NO_FLOATS : floats;
        this.booleans = booleans.length == 0 ? NO_BOOLEANS : booleans;
        this.types = types.length == 0 ? NO_TYPES : types;
        this.strings = strings;
    }

    /** Reads the op as it is now. */
    static Arguments of(DifferentialFunction op) throws NoPlan {
        return op instanceof CustomOp ? ofNamed((CustomOp) op) : ofNumbered(op);
    }

    private static Arguments ofNamed(CustomOp op) {
        int count = ApiVersion.HAS_STRING_ARGUMENTS ? op.numSArguments() : 0;
        String[] strings = count == 0 ? NO_STRINGS : new String[count];
        Arrays.setAll(strings, op::getSArgument);
        return new Arguments(op.iArgs(), op.tArgs(), op.bArgs(), op.dArgs(), strings);
    }

    private static Arguments ofNumbered(DifferentialFunction op) throws NoPlan {
        Object[] extras = ((Op) op).extraArgs();
        double[] floats = extras == null ? NO_FLOATS : new double[extras.length];
        Arrays.setAll(floats, i -> extras[i] instanceof Number ? ((Number) extras[i]).doubleValue() : 0);
        long[] axes = NO_INTEGERS;
        boolean[] flags = NO_BOOLEANS;
        if (op instanceof ReduceOp) {
            ReduceOp reduction = (ReduceOp) op;
            axes = axes((BaseReduceOp) op);
            flags = new boolean[] {reduction.isKeepDims(), op instanceof Variance && ((Variance) op).isBiasCorrected()};
        } else if (op instanceof IndexAccumulation) {
            axes = ownAxes(op, ((IndexAccumulation) op).dimensions());
            flags = new boolean[] {((IndexAccumulation) op).isKeepDims()};
        }
        return new Arguments(axes, floats, flags, NO_TYPES, NO_STRINGS);
    }

    /** Whether a reduction has its axes for a second input. */
    static boolean readsAxes(DifferentialFunction op) {
        return op instanceof ReduceOp && ((ReduceOp) op).getOpType() != Op.Type.REDUCE3 && op.argNames().length == 2;
    }

    private static long[] axes(BaseReduceOp op) throws NoPlan {
        if (!readsAxes(op)) {
            if (op.isEmptyReduce() || op.isComplexAccumulation()) {
                throw new NoPlan("it reduces over no axes, or over all pairs");
            }
            return ownAxes(op, op.dimensions());
        }
        INDArray axes = op.getSameDiff().getConstantArrays().getArray(op.argNames()[1]);
        if (axes == null || axes.isEmpty() || axes.rank() > 1 || !axes.isZ()) {
            throw new NoPlan("its axes are not a constant list");
        }
        return read(axes);
    }

    /** nd4j-api keeps them twice, and shapes the output by one list while the kernel gets the other. */
    private static long[] ownAxes(DifferentialFunction op, INDArray forKernel) throws NoPlan {
        long[] axes = withoutWildcard(forKernel == null || forKernel.isEmpty() ? NO_INTEGERS : read(forKernel));
        int[] listed = op.getDimensions();
        long[] forShape = new long[listed == null ? 0 : listed.length];
        Arrays.setAll(forShape, i -> listed[i]);
        Arrays.sort(axes);
        Arrays.sort(forShape);
        if (!Arrays.equals(axes, withoutWildcard(forShape))) {
            throw new NoPlan("it has two different lists of axes");
        }
        return axes;
    }

    private static long[] read(INDArray vector) {
        return (vector.isView() ? vector.dup() : vector).data().asLong();
    }

    private static long[] withoutWildcard(long[] axes) {
        return axes.length == 1 && axes[0] == Integer.MAX_VALUE ? NO_INTEGERS : axes;
    }

    /** Whether the op still has these arguments. Each call of a graph asks that, so most ops are not read anew. */
    boolean areThoseOf(DifferentialFunction op) {
        boolean isPlain = types.length + strings.length == 0 && PASSES_ITS_LISTS.get(op.getClass());
        try {
            return isPlain ? areListedIn((DynamicCustomOp) op) : isSameAs(of(op));
        } catch (NoPlan changed) {
            return false;
        }
    }

    private boolean areListedIn(DynamicCustomOp op) {
        boolean same = op.numIArguments() == integers.length
                && op.numTArguments() == floats.length
                && op.numBArguments() == booleans.length
                && op.numDArguments() == 0
                && (!ApiVersion.HAS_STRING_ARGUMENTS || op.numSArguments() == 0);
        for (int i = 0; same && i < integers.length; i++) {
            same = op.getIArgument(i) == integers[i];
        }
        for (int i = 0; same && i < floats.length; i++) {
            same = Double.compare(op.getTArgument(i), floats[i]) == 0;
        }
        for (int i = 0; same && i < booleans.length; i++) {
            same = op.getBArgument(i) == booleans[i];
        }
        return same;
    }

    private boolean isSameAs(Arguments other) {
        return Arrays.equals(integers, other.integers)
                && Arrays.equals(floats, other.floats)
                && Arrays.equals(booleans, other.booleans)
                && Arrays.equals(types, other.types)
                && Arrays.equals(strings, other.strings);
    }
}
