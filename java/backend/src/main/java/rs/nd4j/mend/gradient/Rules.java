package rs.nd4j.mend.gradient;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/**
 * The rule of each kernel that has a gradient. A rule belongs to a kernel, not to a class of nd4j-api, and reads only
 * the kernel's inputs and arguments: those are what survive saving and copying.
 */
public final class Rules {
    private static final Rule FLAT = op -> Collections.nCopies(op.inputs().size(), null);
    private static final Rules ALL = new Rules();

    private final Map<NativeOp, Rule> byKernel = new HashMap<>();

    private Rules() {
        ElementwiseRules.addTo(this);
        PairwiseRules.addTo(this);
        ReductionRules.addTo(this);
        DistanceRules.addTo(this);
        ShapeRules.addTo(this);
        IndexRules.addTo(this);
        ProductRules.addTo(this);
        LayerRules.addTo(this);
        ConvolutionRules.addTo(this);
        LinearAlgebraRules.addTo(this);
        DecompositionRules.addTo(this);
        ImageRules.addTo(this);
        RecurrentRules.addTo(this);
        AttentionRules.addTo(this);
        LossRules.addTo(this);
        RandomRules.addTo(this);
    }

    /** By its qualified name, whether each kernel that has a rule passes a gradient on, or is flat and passes zeros. */
    public static Map<String, Boolean> passingGradients() {
        return ALL.byKernel.entrySet().stream()
                .collect(Collectors.toMap(entry -> entry.getKey().qualifiedName(), entry -> entry.getValue() != FLAT));
    }

    /** Null if there is none. */
    static Rule of(NativeOp kernel) {
        return ALL.byKernel.get(kernel);
    }

    static boolean isFlat(NativeOp kernel) {
        return of(kernel) == FLAT;
    }

    /** The gradients of a rule, any of which may be null. */
    static List<Value> each(Value... gradients) {
        return Arrays.asList(gradients);
    }

    /** These gradients, and zeros for the inputs after them, which are indices, shapes or axes. */
    static List<Value> thenZeros(Node op, List<Value> gradients) {
        List<Value> all = new ArrayList<>(gradients);
        all.addAll(Collections.nCopies(op.inputs().size() - gradients.size(), null));
        return all;
    }

    /** Here and below, {@code kernels} are qualified names with spaces between them. */
    void add(String kernels, Rule rule) {
        for (String kernel : kernels.split(" ")) {
            if (byKernel.put(Registry.qualified(kernel), rule) != null) {
                throw new IllegalStateException(kernel + " has two rules");
            }
        }
    }

    /** For an op whose other inputs, if any, are indices, shapes or axes. */
    void addForFirst(String kernels, Function<Node, Value> gradient) {
        add(kernels, op -> thenZeros(op, List.of(gradient.apply(op))));
    }

    /** For a function of each element, given its slope in terms of its input and its output. */
    void addSlope(String kernels, BinaryOperator<Value> slope) {
        add(kernels, op -> List.of(op.gradient().times(slope.apply(op.x(), op.y()))));
    }

    /** For an op whose result does not change when its inputs change a little. */
    void addFlat(String kernels) {
        add(kernels, FLAT);
    }

    /** For an op with a twin {@code NAME_bp} that takes its inputs and then the gradient, and has a result for each. */
    void addTwin(String kernels) {
        add(kernels, op -> twin(op.kernel().name() + "_bp", op));
    }

    static List<Value> twin(String kernel, Node op) {
        return op.call(kernel).inputs(op.inputs()).inputs(op.gradient()).resultsLike(op.inputs());
    }
}
