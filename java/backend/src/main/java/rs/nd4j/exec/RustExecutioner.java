package rs.nd4j.exec;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.environment.Nd4jEnvironment;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ndarray.INDArrayStatistics;
import org.nd4j.linalg.api.ops.BroadcastOp;
import org.nd4j.linalg.api.ops.CustomOp;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.api.ops.IndexAccumulation;
import org.nd4j.linalg.api.ops.Op;
import org.nd4j.linalg.api.ops.OpContext;
import org.nd4j.linalg.api.ops.RandomOp;
import org.nd4j.linalg.api.ops.ReduceOp;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.api.ops.TransformOp;
import org.nd4j.linalg.api.ops.executioner.DefaultOpExecutioner;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterUpdate;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.api.ops.performance.PerformanceTracker;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.api.shape.LongShapeDescriptor;
import org.nd4j.linalg.api.shape.TadPack;
import org.nd4j.linalg.cache.TADManager;
import org.nd4j.linalg.factory.Nd4j;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import rs.nd4j.call.Call;
import rs.nd4j.call.Watchers;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.ffi.Natives;
import rs.nd4j.ffi.Registry;
import rs.nd4j.inspect.Monitoring;
import rs.nd4j.layers.Helpers;
import rs.nd4j.memory.RustBuffer;
import rs.nd4j.mend.Descriptors;
import rs.nd4j.mend.EagerCalls;
import rs.nd4j.mend.OpMends;
import rs.nd4j.mend.graph.Sessions;
import rs.nd4j.plan.TrainingStep;

/**
 * {@code Nd4j.getExecutioner()}: turns ND4J's op objects into calls of Rust kernels. An {@link OpContext}, where one is
 * given, supplies the arrays and arguments in place of the op's own; null stands for none.
 */
public final class RustExecutioner extends DefaultOpExecutioner {
    static {
        Monitoring.prepare();
    }

    private final TadCache tads = new TadCache();

    /** Called by ND4J as it starts. */
    public RustExecutioner() {}

    @Override
    public INDArray exec(Op op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(ScalarOp op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(BroadcastOp op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(ReduceOp op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(Variance op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(IndexAccumulation op) {
        return exec(op, null);
    }

    @Override
    public INDArray exec(RandomOp op, Random random) {
        return run(op, null, random);
    }

    @Override
    public INDArray exec(Op op, OpContext context) {
        return run(op, context, null);
    }

    private INDArray run(Op op, OpContext context, Random random) {
        checkForCompression(op);
        if (context == null) {
            EagerCalls.mend(op);
        }
        if (!Watchers.needOpObjects()) {
            return dispatch(new Operands(op, context), random);
        }
        long start = profilingConfigurableHookIn(op, tadsToProfile(op));
        INDArray result = dispatch(new Operands(op, context), random);
        // The checks that follow an op are themselves reductions, so nd4j-native exempts reductions from them.
        if (!(op instanceof ReduceOp)) {
            profilingConfigurableHookOut(op, context, start);
        }
        return result;
    }

    private static INDArray dispatch(Operands operands, Random random) {
        Op op = operands.op();
        if (JavaConditions.concern(op)) {
            return JavaConditions.run(operands);
        } else if (op instanceof ScalarOp) {
            return ElementwiseOps.scalar((ScalarOp) op, operands);
        } else if (op instanceof TransformOp) {
            return ElementwiseOps.transform((TransformOp) op, operands);
        } else if (op instanceof ReduceOp) {
            return Reductions.reduce((ReduceOp) op, operands);
        } else if (op instanceof BroadcastOp) {
            return ElementwiseOps.broadcast((BroadcastOp) op, operands);
        } else if (op instanceof RandomOp) {
            return Draws.draw((RandomOp) op, operands, random == null ? Nd4j.getRandom() : random);
        } else if (op instanceof IndexAccumulation) {
            return Reductions.findIndex((IndexAccumulation) op, operands);
        }
        throw new UnsupportedOperationException(
                "Op [" + op.opName() + "] is of a kind that no CPU backend runs: " + op.getClass());
    }

    @Override
    public INDArray[] exec(CustomOp op) {
        return exec(op, null);
    }

    @Override
    public INDArray[] exec(CustomOp op, OpContext context) {
        if (op instanceof TrainingStep) {
            return ((TrainingStep) op).run(context);
        }
        mend(op);
        if (!Watchers.needOpObjects()) {
            return NamedOps.run(op, context);
        }
        long start = profilingConfigurableHookIn(op, context);
        INDArray[] results = NamedOps.run(op, context);
        profilingConfigurableHookOut(op, context, start);
        return results;
    }

    private DataBuffer[] tadsToProfile(Op op) {
        boolean reduces = op instanceof ReduceOp || op instanceof IndexAccumulation;
        if (!reduces || op.x() == null || op.x().isEmpty()) {
            return new DataBuffer[0];
        }
        INDArray axes = op instanceof ReduceOp ? ((ReduceOp) op).dimensions() : ((IndexAccumulation) op).dimensions();
        return new DataBuffer[] {
            tads.getTADOnlyShapeInfo(op.x(), Axes.read(axes)).getFirst()
        };
    }

    @Override
    public List<LongShapeDescriptor> calculateOutputShape(CustomOp op) {
        return calculateOutputShape(op, null);
    }

    @Override
    public List<LongShapeDescriptor> calculateOutputShape(CustomOp op, OpContext context) {
        mend(op);
        return NamedOps.plan(op, context);
    }

    private static void mend(CustomOp op) {
        if (op instanceof DifferentialFunction) {
            OpMends.mend((DifferentialFunction) op);
        }
    }

    @Override
    public Map<String, CustomOpDescriptor> getCustomOperations() {
        if (ApiVersion.IS_MENDED) {
            // The program may have bound a factory since. A graph asks for this whenever it gains a named op.
            Sessions.bind();
        }
        return Descriptors.BY_NAME;
    }

    @Override
    public OpContext buildContext() {
        return new RustOpContext();
    }

    @Override
    @SuppressWarnings("deprecation") // DL4J's embedding layers still train through it.
    public void scatterUpdate(
            ScatterUpdate.UpdateOp op, INDArray array, INDArray indices, INDArray updates, int[] axis) {
        long count = Axes.of(updates.rank(), axis).subArrayCount(updates.shape());
        if (count != indices.length()) {
            throw new IllegalStateException("Op [scatter_update] needs an index for each of the " + count
                    + " updates, but got " + indices.length());
        }
        if (count == 0) {
            return;
        }
        long[] positions = indices.dup('c').data().asLong();
        Call.to(Registry.named("scatter_update"))
                .input(array)
                .input(updates)
                .output(array)
                .intArg(op.ordinal())
                .intArg(axis.length)
                .intArgs(axis)
                .intArg(count)
                .intArgs(positions)
                .run();
    }

    @Override
    public INDArrayStatistics inspectArray(INDArray array) {
        return Statistics.of(array);
    }

    @Override
    public TADManager getTADManager() {
        return tads;
    }

    @Override
    public TadPack tadShapeInfoAndOffsets(INDArray array, int[] dimension) {
        Pair<DataBuffer, DataBuffer> info = tads.getTADOnlyShapeInfo(array, dimension);
        return new TadPack(info.getFirst(), info.getSecond());
    }

    @Override
    public DataBuffer createShapeInfo(
            long[] shape, long[] stride, long elementWiseStride, char order, DataType dtype, boolean empty) {
        return Nd4j.getShapeInfoProvider()
                .createShapeInformation(shape, stride, elementWiseStride, order, dtype, empty)
                .getFirst();
    }

    @Override
    public DataBuffer createShapeInfo(
            long[] shape, long[] stride, long elementWiseStride, char order, DataType dtype, long extras) {
        return Nd4j.getShapeInfoProvider()
                .createShapeInformation(shape, stride, elementWiseStride, order, extras)
                .getFirst();
    }

    @Override
    public DataBuffer createConstantBuffer(long[] values, DataType type) {
        return Nd4j.getConstantHandler().getConstantBuffer(values, type);
    }

    @Override
    public DataBuffer createConstantBuffer(double[] values, DataType type) {
        return Nd4j.getConstantHandler().getConstantBuffer(values, type);
    }

    @Override
    public String getString(DataBuffer buffer, long index) {
        if (buffer.dataType() != DataType.UTF8) {
            throw new IllegalArgumentException("Expected a UTF8 buffer, but got " + buffer.dataType());
        }
        return ((RustBuffer) buffer).getString(index);
    }

    @Override
    public int useCount(DataBuffer buffer) {
        return ((RustBuffer) buffer).useCount();
    }

    @Override
    public ExecutionerType type() {
        return ExecutionerType.NATIVE_CPU;
    }

    @Override
    public Properties getEnvironmentInformation() {
        Optional<String> forLayer = Helpers.backendForLayer();
        if (forLayer.isPresent()) {
            Properties name = new Properties();
            name.put(Nd4jEnvironment.BACKEND_KEY, forLayer.get());
            return name;
        }
        Properties information = super.getEnvironmentInformation();
        // DL4J compares this with "CPU" and "CUDA" to choose its code paths.
        information.put(Nd4jEnvironment.BACKEND_KEY, "CPU");
        information.put(Nd4jEnvironment.BLAS_VENDOR_KEY, "nd4j-rust");
        information.put(Nd4jEnvironment.OMP_THREADS_KEY, Natives.threads());
        information.put(Nd4jEnvironment.BLAS_THREADS_KEY, Natives.threads());
        information.put(Nd4jEnvironment.HOST_FREE_MEMORY_KEY, Pointer.maxBytes() - Pointer.totalBytes());
        PerformanceTracker tracker = PerformanceTracker.getInstance();
        if (tracker != null) {
            information.put(Nd4jEnvironment.MEMORY_BANDWIDTH_KEY, tracker.getCurrentBandwidth());
        }
        return information;
    }

    /** Not from {@link #getEnvironmentInformation}, which would make every start load JavaCPP's library. */
    @Override
    public void printEnvironmentInformation() {
        Runtime runtime = Runtime.getRuntime();
        Logger log = LoggerFactory.getLogger(RustExecutioner.class);
        log.info("Backend used: [CPU]; OS: [{}]", System.getProperty("os.name"));
        log.info("Cores: [{}]; Memory: [{} MiB]", runtime.availableProcessors(), runtime.maxMemory() >> 20);
    }

    @Override
    public void enableDebugMode(boolean enabled) {
        debug.set(enabled);
        Nd4j.getEnvironment().setDebug(enabled);
    }

    @Override
    public void enableVerboseMode(boolean enabled) {
        verbose.set(enabled);
        Nd4j.getEnvironment().setVerbose(enabled);
    }

    @Override
    public void setElementsThreshold(int threshold) {
        Nd4j.getEnvironment().setElementwiseThreshold(threshold);
    }

    @Override
    public void setTadThreshold(int threshold) {
        Nd4j.getEnvironment().setTadThreshold(threshold);
    }
}
