package rs.nd4j.mend;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.internal.SameDiffOp;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.custom.Invoke;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Upsampling2d;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.api.ops.impl.reduce.TensorMmul;
import org.nd4j.linalg.api.ops.impl.shape.Repeat;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayConcat;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayScatter;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArraySplit;
import org.nd4j.linalg.api.ops.impl.shape.tensorops.TensorArrayWrite;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.impl.transforms.comparison.CompareAndSet;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogSoftMax;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Stabilize;
import org.nd4j.linalg.api.ops.random.custom.RandomPoisson;
import org.nd4j.linalg.api.ops.random.impl.DropOutInverted;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Fields;

/**
 * Puts right the op objects that nd4j-api or an importer builds wrongly. A mend changes its op in place, before the op
 * runs or is saved, and finds nothing to do the second time.
 */
public final class OpMends {
    private static final Consumer<DifferentialFunction> NONE = op -> {};

    private static final ClassValue<Consumer<DifferentialFunction>> MENDS = new ClassValue<>() {
        @Override
        protected Consumer<DifferentialFunction> computeValue(Class<?> type) {
            return ApiVersion.IS_MENDED ? mendFor(type) : NONE;
        }
    };

    private OpMends() {}

    public static void mend(DifferentialFunction op) {
        Consumer<DifferentialFunction> mend = MENDS.get(op.getClass());
        if (mend != NONE) {
            // Threads may share a graph.
            synchronized (op) {
                mend.accept(op);
            }
        }
    }

    /** Leaves out an op that is still being built, and so has no outputs. */
    public static void mendAll(SameDiff graph) {
        for (SameDiffOp op : graph.getOps().values()) {
            if (op.getOutputsOfOp() != null) {
                mend(op.getOp());
            }
        }
    }

    /** By name, so that a program loads only the classes of the ops that it uses. */
    private static Consumer<DifferentialFunction> mendFor(Class<?> type) {
        switch (type.getName().startsWith("org.nd4j.") ? type.getSimpleName() : "") {
            case "Assign":
                return EagerCalls::assignToFirst;
            case "CompareAndSet":
                return op -> Replacements.restoreMode((CompareAndSet) op);
            case "DropOut":
                return op -> Dropouts.keepType(op);
            case "DropOutInverted":
                return op -> Dropouts.followInput((DropOutInverted) op);
            case "EmbeddingLookup":
            case "Permute":
                return op -> EagerCalls.takeOutputForIndices((DynamicCustomOp) op);
            case "Invoke":
                return op -> RowPicking.startFromNoRows((Invoke) op);
            case "LayerNorm":
                return op -> EagerCalls.takeOutputForBias((DynamicCustomOp) op);
            case "LogSoftMax":
                return op -> passAxis((LogSoftMax) op);
            case "LSTMLayer":
                return op -> LstmStates.putInOrder((LSTMLayer) op);
            case "Mmul":
                return op -> forgetOutput((Mmul) op);
            case "PRelu":
            case "ResizeBilinear":
            case "SetShape":
            case "SigmoidDerivative":
                return op -> EagerCalls.dropNullOutput((DynamicCustomOp) op);
            case "RandomPoisson":
                return op -> dropZeroSeeds((RandomPoisson) op);
            case "Repeat":
                return op -> passAxis((Repeat) op);
            case "Split":
                return op -> EagerCalls.takeInputForCount((DynamicCustomOp) op);
            case "Stabilize":
                return OpMends::passFactor;
            case "TensorArrayConcat":
                return op -> awaitWrites((TensorArrayConcat) op);
            case "TensorMmul":
                return op -> passAllAxes((TensorMmul) op);
            case "TimesOneMinus":
                return Replacements::restoreClass;
            case "Upsampling2d":
                return op -> passBothFactors((Upsampling2d) op);
            case "Variance":
                return op -> BiasFlag.restore((Variance) op);
            default:
                return NONE;
        }
    }

    /**
     * The importers give a product a beta of 1, which adds whatever SameDiff's recycled output held. In a graph, beta
     * can only be meant for a third input, the bias of ONNX's Gemm. ONNX's MatMul also gets alpha and beta exchanged.
     */
    private static void forgetOutput(Mmul op) {
        if (op.getSameDiff() == null || op.numTArguments() < 2 || op.getTArgument(1) == 0 || op.args().length > 2) {
            return;
        }
        boolean exchanged = op.getTArgument(0) == 0 && op.getTArgument(1) == 1;
        double alpha = exchanged ? 1 : op.getTArgument(0);
        Arrays.stream(op.tArgs()).forEach(op::removeTArgument);
        op.addTArgument(alpha, 0);
    }

    /** The constructor without seeds passes two zeros, which in TensorFlow also means that there is no seed. */
    private static void dropZeroSeeds(RandomPoisson op) {
        if (Arrays.equals(op.iArgs(), new long[] {0, 0})) {
            integers(op).clear();
        }
    }

    /** An op saved without its axis has lost it. Loading then clears the list of axes, and the op is refused. */
    private static void passAxis(Repeat op) {
        if (op.numIArguments() == 0 && Fields.read(op, DynamicCustomOp.class, "axis") != null) {
            op.addIArgument((int) Fields.read(op, Repeat.class, "jaxis"));
        }
    }

    /** The constructor for arrays keeps its axis to itself. */
    private static void passAxis(LogSoftMax op) {
        if (op.numIArguments() == 0) {
            Integer axis = (Integer) Fields.read(op, LogSoftMax.class, "dimension");
            if (axis != null) {
                op.addIArgument(axis);
            }
        }
    }

    private static void passFactor(DifferentialFunction stabilize) {
        if (stabilize.getExtraArgs() == null) {
            stabilize.setExtraArgs(new Object[] {Fields.read(stabilize, Stabilize.class, "k")});
        }
    }

    /** {@code sd.tensorMmul} counts all the axes of each operand, and passes only the first. */
    private static void passAllAxes(TensorMmul op) {
        int[][] axes = (int[][]) Fields.read(op, TensorMmul.class, "axes");
        long[] passed = op.iArgs();
        if (passed.length == 4 && passed[0] > 1 && axes[0][0] == passed[1] && axes[1].length == passed[0]) {
            integers(op).clear();
            for (int[] ofOperand : axes) {
                op.addIArgument(ofOperand.length);
                op.addIArgument(ofOperand);
            }
        }
    }

    /** As its twin for arrays, the constructor with one factor means channels first. */
    private static void passBothFactors(Upsampling2d op) {
        if (op.numIArguments() == 1) {
            op.addIArgument(op.getIArgument(0), 1);
        }
    }

    /** {@code TensorArray.concat} drops its flow, so it waits for the writes that were added to the graph before it. */
    private static void awaitWrites(TensorArrayConcat op) {
        SameDiff graph = op.getSameDiff();
        if (graph == null || op.args().length != 1) {
            return;
        }
        for (String name : graph.getVariables().get(op.arg().name()).getInputsForOp()) {
            DifferentialFunction user = graph.getOpById(name);
            if (user == op) {
                return;
            }
            if (user instanceof TensorArrayWrite
                    || user instanceof TensorArrayScatter
                    || user instanceof TensorArraySplit) {
                Ordering.runAfter(op, user);
            }
        }
    }

    /** Puts a new op object in the place of another in its graph, with the same inputs and outputs. */
    public static void replace(DifferentialFunction old, DifferentialFunction replacement) {
        replacement.setSameDiff(old.getSameDiff());
        replacement.setOwnName(old.getOwnName());
        replacement.setExtraArgs(old.getExtraArgs());
        old.getSameDiff().getOps().get(old.getOwnName()).setOp(replacement);
    }

    /** {@code removeIArgument} looks for an Integer among Longs, and so removes nothing. */
    public static List<?> integers(DynamicCustomOp op) {
        return (List<?>) Fields.read(op, DynamicCustomOp.class, "iArguments");
    }
}
