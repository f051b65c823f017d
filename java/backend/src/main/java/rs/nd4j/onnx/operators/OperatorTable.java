package rs.nd4j.onnx.operators;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import rs.nd4j.onnx.ir.Tensor;

/** The supported operators, by name. */
public final class OperatorTable {
    public static final long NEWEST_OPSET = 29;

    public static final OperatorTable ALL = new OperatorTable();

    private final SortedMap<String, Operator> operators = new TreeMap<>();

    private OperatorTable() {
        ActivationOperators.define(this);
        ArithmeticOperators.define(this);
        AttentionOperators.define(this);
        ConstantOperators.define(this);
        ConvolutionOperators.define(this);
        IndexOperators.define(this);
        NormalizationOperators.define(this);
        PoolingOperators.define(this);
        ProductOperators.define(this);
        QuantizationOperators.define(this);
        RecurrentOperators.define(this);
        ReductionOperators.define(this);
        Resize.define(this);
        ShapeOperators.define(this);
        SliceOperators.define(this);
        addMany("If", OnnxNode::chosenBranch)
                .with("then_branch else_branch")
                .limitedBy("The condition must follow from constants and fixed sizes.");
    }

    public Collection<Operator> operators() {
        return Collections.unmodifiableCollection(operators.values());
    }

    Operator find(String name) {
        return operators.get(name);
    }

    Operator add(String name, Function<OnnxNode, Tensor> rule) {
        return addMany(name, node -> List.of(rule.apply(node)));
    }

    /** The rule may leave out the last outputs if the node does not want them. */
    Operator addMany(String name, Function<OnnxNode, List<Tensor>> rule) {
        Operator operator = new Operator(name, rule);
        operators.put(name, operator);
        return operator;
    }
}
