package rs.nd4j.onnx.ir;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.autodiff.samediff.array.ThreadSafeArrayHolder;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import rs.nd4j.compat.Fields;

/** Writes the inputs of a program, and all that its outputs need, into a new graph. */
public final class Emitter {
    /** Starts the name of each constant that is no weight of the model. */
    public static final String CONSTANT_PREFIX = "constant/";

    private final SameDiff graph = SameDiff.create();
    private final Map<Tensor, String> names = new HashMap<>();

    /** The names of variables and ops that are in use, each with the last number that was put behind it. */
    private final Map<String, Integer> taken = new HashMap<>();

    private Emitter() {
        // The default holders keep a second copy of each array, for devices that a CPU backend does not have.
        graph.setArrayHolders(new ThreadSafeArrayHolder(false), new ThreadSafeArrayHolder(false), false);
        Fields.tryToReplace(graph, SameDiff.class, "variables", new Variables());
    }

    public static SameDiff emit(Program program, Map<String, Tensor> outputs) {
        Emitter emitter = new Emitter();
        List<Tensor> roots = new ArrayList<>();
        for (Tensor tensor : program.tensors) {
            if (tensor.source == null && !tensor.isConstant()) {
                roots.add(emitter.reserve(tensor, tensor.name));
            }
        }
        outputs.forEach((name, tensor) -> {
            if (!emitter.taken.containsKey(name)) {
                roots.add(emitter.reserve(emitter.nameable(tensor), name));
            }
        });
        Set<Tensor> needed = needed(roots);
        program.tensors.stream().filter(needed::contains).forEach(emitter::name);
        program.tensors.stream().filter(needed::contains).forEach(emitter::write);
        emitter.graph.setOutputs(new ArrayList<>(outputs.keySet()));
        return emitter.graph;
    }

    /** The tensor, or else an alias of it if it has to keep the name that it has. */
    private Tensor nameable(Tensor tensor) {
        if (tensor.source != null && !names.containsKey(tensor)) {
            return tensor;
        }
        Application identity = new Application(Primitive.IDENTITY, tensor);
        identity.outputs.add(Tensor.computed(identity, tensor.type, new Size[tensor.rank()]));
        return identity.outputs.get(0);
    }

    private Tensor reserve(Tensor tensor, String name) {
        names.put(tensor, name);
        taken.put(name, 0);
        return tensor;
    }

    private static Set<Tensor> needed(List<Tensor> roots) {
        Set<Tensor> needed = new HashSet<>();
        Deque<Tensor> pending = new ArrayDeque<>(roots);
        while (!pending.isEmpty()) {
            Tensor tensor = pending.pop();
            if (needed.add(tensor) && tensor.source != null) {
                pending.addAll(tensor.source.inputs);
                pending.addAll(tensor.source.outputs);
            }
        }
        return needed;
    }

    private void name(Tensor tensor) {
        if (names.containsKey(tensor)) {
            return;
        }
        String name = tensor.name != null ? tensor.name : tensor.context;
        if (tensor.isFoldable()) {
            name = CONSTANT_PREFIX + name;
        } else if (tensor.name == null) {
            name += "/" + tensor.source.primitive.name().toLowerCase(Locale.ROOT);
        }
        names.put(tensor, unique(name));
    }

    private String unique(String wanted) {
        String name = wanted;
        while (taken.putIfAbsent(name, 0) != null) {
            name = wanted + "_" + taken.merge(wanted, 1, Integer::sum);
        }
        return name;
    }

    private void write(Tensor tensor) {
        if (tensor.isConstant()) {
            graph.constant(names.get(tensor), tensor.array);
        } else if (tensor.source == null) {
            graph.placeHolder(names.get(tensor), tensor.type, tensor.declaredShape());
        } else if (tensor == tensor.source.outputs.get(0)) {
            write(tensor.source);
        }
    }

    /** Connects an op as the loader of saved graphs does, for the constructors would look for shapes and classes. */
    private void write(Application application) {
        DifferentialFunction op = application.createOp();
        op.setSameDiff(graph);
        op.setOwnName(unique(op.opName()));
        graph.addArgsFor(namesOf(application.inputs), op);
        for (Tensor output : application.outputs) {
            graph.addVariable(new SDVariable(names.get(output), VariableType.ARRAY, graph, null, output.type));
        }
        graph.addOutgoingFor(namesOf(application.outputs), op);
        if (op instanceof LSTMLayer) {
            op.configureWithSameDiff(graph);
        }
    }

    private String[] namesOf(List<Tensor> tensors) {
        return tensors.stream().map(names::get).toArray(String[]::new);
    }
}
