package rs.nd4j.onnx.operators;

import java.util.List;
import java.util.function.Function;
import rs.nd4j.onnx.ir.Tensor;

/** One of ONNX's operators, as far as it is supported. */
public final class Operator {
    public final String name;

    final Function<OnnxNode, List<Tensor>> rule;

    private List<String> attributes = List.of();
    private String limit = "";

    Operator(String name, Function<OnnxNode, List<Tensor>> rule) {
        this.name = name;
        this.rule = rule;
    }

    /** The attributes that the rule honours, between spaces. A node with any other is refused. */
    Operator with(String names) {
        attributes = List.of(names.split(" "));
        return this;
    }

    /** For the docs: what the specification allows and the rule refuses. */
    Operator limitedBy(String sentence) {
        limit = sentence;
        return this;
    }

    public List<String> attributes() {
        return attributes;
    }

    public String limit() {
        return limit;
    }
}
