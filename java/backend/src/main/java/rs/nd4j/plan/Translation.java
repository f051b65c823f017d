package rs.nd4j.plan;

import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.nd4j.autodiff.samediff.ArrayHolder;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.ScalarOp;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.guava.util.concurrent.Futures;
import rs.nd4j.call.Call;
import rs.nd4j.call.RandomState;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Natives;
import rs.nd4j.ffi.OpCall;
import rs.nd4j.ffi.Registry;
import rs.nd4j.memory.NativeMemory;

/** A graph that the library knows, for one list of outputs. It holds no array: each call fetches them anew. */
final class Translation {
    private static final AtomicLong IDS = new AtomicLong();
    private static final NativeOp RUN = Registry.internal("run_graph");

    /** Comparing so many ops takes several times as long as waking a thread. */
    private static final int FEWEST_OPS_COMPARED_ASIDE = 256;

    final Subgraph subgraph;

    private final long id = IDS.incrementAndGet();
    private final List<String> outputs;
    private final List<Declaration> inputs;
    private final List<GraphOp> scalarOps;

    /** What the plan computes: the outputs that are neither inputs nor identities of others. */
    private final List<String> results;

    Translation(SameDiff graph, List<String> outputs) throws NoPlan {
        this.outputs = outputs;
        subgraph = new Subgraph(graph, outputs);
        inputs = subgraph.variables.values().stream()
                .filter(it -> !it.isComputed())
                .collect(Collectors.toList());
        scalarOps = subgraph.nodes.stream().filter(GraphOp::holdsScalar).collect(Collectors.toList());
        results = outputs.stream()
                .map(subgraph::original)
                .filter(name -> subgraph.variables.get(name).isComputed())
                .distinct()
                .collect(Collectors.toList());
        if (results.isEmpty()) {
            throw new NoPlan("there is nothing to compute");
        }
        new Definition(subgraph, inputs, scalarOps, results).send(id);
        long key = id;
        NativeMemory.whenCollected(this, () -> Natives.releaseGraph(key));
    }

    int resultCount() {
        return results.size();
    }

    /** Frees the plans now. A call that is about to use them fails, and so goes to SameDiff's session. */
    void release() {
        Natives.releaseGraph(id);
    }

    /** The outputs by name, in no workspace. */
    Map<String, INDArray> run(SameDiff graph, Map<String, INDArray> placeholders, RandomState random) throws NoPlan {
        boolean timed = OpCall.isObserved();
        long start = timed ? System.nanoTime() : 0;
        INDArray[] arrays = call(Call.to(RUN).boolArg(timed).random(random), graph, placeholders);
        if (timed) {
            long nanos = System.nanoTime() - start;
            report(text(arrays[results.size()]), arrays[results.size() + 1], nanos);
        }
        Map<String, INDArray> byName = new LinkedHashMap<>();
        for (String output : outputs) {
            String name = subgraph.original(output);
            int index = results.indexOf(name);
            byName.put(output, index >= 0 ? arrays[index] : array(subgraph.variables.get(name), graph, placeholders));
        }
        return byName;
    }

    /**
     * Runs the plan while another thread compares it with the graph, as the other cores are idle when a call starts.
     * Null if that does not repay, or if the graph has changed; the generator may then have moved on.
     */
    Map<String, INDArray> runWhileComparing(SameDiff graph, Map<String, INDArray> placeholders, RandomState random)
            throws NoPlan {
        if (subgraph.nodes.size() < FEWEST_OPS_COMPARED_ASIDE || Natives.threads() == 1) {
            return null;
        }
        FutureTask<Boolean> comparison = new FutureTask<>(() -> subgraph.isCurrent(graph));
        ForkJoinTask<?> offer = ForkJoinTask.adapt(comparison).fork();
        try {
            Map<String, INDArray> arrays = run(graph, placeholders, random);
            return holds(comparison) ? arrays : null;
        } catch (NoPlan | RuntimeException failure) {
            if (holds(comparison)) {
                throw failure;
            }
            return null;
        } finally {
            offer.tryUnfork();
        }
    }

    /** Runs the comparison here if the common pool has not got to it. */
    private static boolean holds(FutureTask<Boolean> comparison) {
        comparison.run();
        return Futures.getUnchecked(comparison);
    }

    String describe(SameDiff graph, Map<String, INDArray> placeholders, boolean graphviz) throws NoPlan {
        return text(call(Call.to(Registry.internal("describe_graph")).boolArg(graphviz), graph, placeholders)[0]);
    }

    @SuppressWarnings("try") // The scope needs only to be open.
    private INDArray[] call(Call call, SameDiff graph, Map<String, INDArray> placeholders) throws NoPlan {
        try (MemoryWorkspace outside = Nd4j.getMemoryManager().scopeOutOfWorkspaces()) {
            for (Declaration input : inputs) {
                call.input(array(input, graph, placeholders));
            }
            for (GraphOp node : scalarOps) {
                call.input(((ScalarOp) node.op).scalar());
            }
            return call.intArg(id).allocateAndRun();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private static INDArray array(Declaration input, SameDiff graph, Map<String, INDArray> placeholders) throws NoPlan {
        boolean isGiven = input.kind == VariableType.PLACEHOLDER;
        ArrayHolder stored =
                input.kind == VariableType.CONSTANT ? graph.getConstantArrays() : graph.getVariablesArrays();
        INDArray array = isGiven ? placeholders.get(input.name) : stored.getArray(input.name);
        if (array == null) {
            throw new NoPlan("variable \"" + input.name + "\" has no array");
        }
        if (array.dataType() == input.type) {
            return array;
        }
        if (!isGiven || array.isEmpty()) {
            throw new NoPlan("the array of variable \"" + input.name + "\" does not have the declared type");
        }
        return Nd4j.createUninitializedDetached(input.type, array.shape()).assign(array);
    }

    /** Tells the profilers of each step, and of what the call took besides. */
    private static void report(String labels, INDArray times, long total) {
        String[] lines = labels.split("\n");
        long rest = total;
        for (int step = 0; step < times.length(); step++) {
            String[] label = lines[step].split("\t", -1);
            long nanos = times.getLong(step);
            OpCall.reportStep(label[0], label[1], label[2], nanos);
            rest -= nanos;
        }
        OpCall.reportStep("(plan overhead)", "", "", rest);
    }

    private static String text(INDArray bytes) {
        return bytes.isEmpty() ? "" : new String(bytes.data().asBytes(), StandardCharsets.UTF_8);
    }
}
