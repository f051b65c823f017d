package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMActivations;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDirectionMode;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Recurrent layers. Each direction is a layer that runs forward in time, on an input that is reversed if need be. */
final class RecurrentOperators {
    private static final int LONGEST_UNROLLED = 1024;
    private static final String ATTRIBUTES = "activations direction hidden_size layout";
    private static final String USUAL = "Only the default activations.";
    private static final String UNROLLED =
            USUAL + " The sequence must have a fixed length, of at most " + LONGEST_UNROLLED + ".";

    private static final int WEIGHTS = 1;
    private static final int RECURRENT_WEIGHTS = 2;
    private static final int BIASES = 3;
    private static final int LENGTHS = 4;
    private static final int FIRST_OUTPUT = 5;
    private static final int FIRST_CELL = 6;
    private static final int PEEPHOLES = 7;

    private final OnnxNode node;
    private final int direction;

    /** By time, batch and feature. */
    private final Tensor x;

    private final Size width;

    private RecurrentOperators(OnnxNode node, int direction, Tensor x) {
        this.node = node;
        this.direction = direction;
        this.x = x;
        width = node.input(RECURRENT_WEIGHTS).size(2);
    }

    static void define(OperatorTable table) {
        table.addMany("LSTM", node -> lower(node, RecurrentOperators::lstm, "Sigmoid", "Tanh", "Tanh"))
                .with(ATTRIBUTES + " input_forget")
                .limitedBy(USUAL + " The input and forget gates may not be coupled.");
        table.addMany("GRU", node -> lower(node, RecurrentOperators::gru, "Sigmoid", "Tanh"))
                .with(ATTRIBUTES + " linear_before_reset")
                .limitedBy(UNROLLED);
        table.addMany("RNN", node -> lower(node, RecurrentOperators::simple, "Tanh"))
                .with(ATTRIBUTES)
                .limitedBy(UNROLLED);
    }

    /** A layer gives the outputs of all steps, and then its last states. */
    private static List<Tensor> lower(
            OnnxNode node, Function<RecurrentOperators, List<Tensor>> layer, String... activations) {
        List<String> named =
                node.has("activations") ? node.attribute("activations").texts() : List.of();
        Refusal.unless(
                IntStream.range(0, named.size())
                        .allMatch(i -> named.get(i).equalsIgnoreCase(activations[i % activations.length])),
                "its activations %s are not the default ones",
                named);
        String directions = node.choice("direction", "forward", "reverse", "bidirectional");
        boolean isBatchFirst = node.flag("layout");
        Refusal.unless(node.input(0).rank() == 3, "%s does not have 3 axes", node.input(0));
        Tensor x = isBatchFirst ? Shaping.swapAxes(node.input(0), 0, 1) : node.input(0);
        List<List<Tensor>> results = new ArrayList<>();
        for (int direction = 0; direction < (directions.equals("bidirectional") ? 2 : 1); direction++) {
            UnaryOperator<Tensor> order =
                    direction == 1 || directions.equals("reverse") ? it -> reversed(node, it) : it -> it;
            List<Tensor> outputs =
                    new ArrayList<>(layer.apply(new RecurrentOperators(node, direction, order.apply(x))));
            outputs.set(0, order.apply(outputs.get(0)));
            results.add(outputs);
        }
        List<Tensor> outputs = new ArrayList<>();
        for (int i = 0; i < results.get(0).size(); i++) {
            int output = i;
            Tensor both = Shaping.stack(
                    results.stream().map(it -> it.get(output)).collect(Collectors.toList()), i == 0 ? 1 : 0);
            outputs.add(
                    !isBatchFirst ? both : i == 0 ? Shaping.permute(both, 2, 0, 1, 3) : Shaping.swapAxes(both, 0, 1));
        }
        return outputs;
    }

    private static Tensor reversed(OnnxNode node, Tensor sequence) {
        return node.has(LENGTHS)
                ? IndexOperators.reverseSequence(sequence, node.input(LENGTHS), 0, 1)
                : Indexing.reverse(sequence, 0);
    }

    /** This direction's part of an input. */
    private Tensor own(int input) {
        Tensor both = node.input(input);
        return Shaping.squeeze(Indexing.slice(both, both.axis(0), Size.of(direction), Size.of(direction + 1)), 0);
    }

    private Tensor firstState(int input) {
        if (!node.has(input)) {
            return Shaping.broadcastTo(x.number(0), x.size(1), width);
        }
        return Indexing.at(node.input(input), node.input(input).axis(node.flag("layout") ? 1 : 0), direction);
    }

    /** A tensor times the weights of the input or of the state, plus their bias. */
    private Tensor affine(Tensor input, int weights, UnaryOperator<Tensor> gates) {
        Tensor product = ProductOperators.product(input, false, gates.apply(own(weights)), true);
        return node.has(BIASES)
                ? product.plus(gates.apply(Indexing.part(own(BIASES), 0, weights - WEIGHTS, 2)))
                : product;
    }

    private static Tensor reordered(Tensor gates, int... order) {
        return Shaping.concat(
                Arrays.stream(order)
                        .mapToObj(gate -> Indexing.part(gates, gates.axis(0), gate, order.length))
                        .collect(Collectors.toList()),
                0);
    }

    /** ONNX orders the gates input, output, forget and cell, and ND4J input, forget, cell and output. */
    private List<Tensor> lstm() {
        Refusal.unless(!node.flag("input_forget"), "its input and forget gates are coupled");
        UnaryOperator<Tensor> inOrder = gates -> reordered(gates, 0, 2, 3, 1);
        List<Tensor> inputs = new ArrayList<>(List.of(x));
        inputs.add(Shaping.swapAxes(inOrder.apply(own(WEIGHTS)), 0, 1));
        inputs.add(Shaping.swapAxes(inOrder.apply(own(RECURRENT_WEIGHTS)), 0, 1));
        if (node.has(BIASES)) {
            inputs.add(inOrder.apply(Indexing.part(own(BIASES), 0, 0, 2).plus(Indexing.part(own(BIASES), 0, 1, 2))));
        }
        if (node.has(LENGTHS)) {
            inputs.add(node.input(LENGTHS));
        }
        IntStream.of(FIRST_OUTPUT, FIRST_CELL).filter(node::has).forEach(state -> inputs.add(firstState(state)));
        if (node.has(PEEPHOLES)) {
            inputs.add(reordered(own(PEEPHOLES), 0, 2, 1));
        }
        Application layer = new Application(Primitive.LSTM, inputs)
                .integers(
                        LSTMDataFormat.TNS.ordinal(),
                        LSTMDirectionMode.FWD.ordinal(),
                        LSTMActivations.SIGMOID.ordinal(),
                        LSTMActivations.TANH.ordinal(),
                        LSTMActivations.TANH.ordinal())
                .floats(0);
        IntStream.rangeClosed(BIASES, PEEPHOLES).forEach(optional -> layer.booleans(node.has(optional)));
        return layer.booleans(true, true, true)
                .results(List.of(x.type, x.type, x.type), x.shapeWith(2, width), new Size[] {x.size(1), width});
    }

    /** The gates are update, reset and candidate. */
    private List<Tensor> gru() {
        return unrolled((sums, state) -> {
            BiFunction<Tensor, Integer, Tensor> recurrent =
                    (input, gate) -> affine(input, RECURRENT_WEIGHTS, all -> Indexing.part(all, all.axis(0), gate, 3));
            Tensor update =
                    Indexing.part(sums, 1, 0, 3).plus(recurrent.apply(state, 0)).apply(Primitive.SIGMOID);
            Tensor reset =
                    Indexing.part(sums, 1, 1, 3).plus(recurrent.apply(state, 1)).apply(Primitive.SIGMOID);
            Tensor recalled = node.flag("linear_before_reset")
                    ? reset.times(recurrent.apply(state, 2))
                    : recurrent.apply(reset.times(state), 2);
            Tensor candidate = Indexing.part(sums, 1, 2, 3).plus(recalled).apply(Primitive.TANH);
            return candidate.plus(update.times(state.minus(candidate)));
        });
    }

    private List<Tensor> simple() {
        return unrolled((sums, state) ->
                sums.plus(affine(state, RECURRENT_WEIGHTS, all -> all)).apply(Primitive.TANH));
    }

    /** The cell makes the next state of the input's weighted sums and the last state. */
    private List<Tensor> unrolled(BinaryOperator<Tensor> cell) {
        long steps = x.size(0).value("the length of the sequence");
        Refusal.unless(
                steps >= 1 && steps <= LONGEST_UNROLLED, "it has %d steps, and not 1 to %d", steps, LONGEST_UNROLLED);
        Tensor sums = affine(x, WEIGHTS, all -> all);
        Tensor state = firstState(FIRST_OUTPUT);
        List<Tensor> outputs = new ArrayList<>();
        for (int step = 0; step < steps; step++) {
            Tensor next = cell.apply(Indexing.at(sums, 0, step), state);
            if (node.has(LENGTHS)) {
                Tensor isRunning = Shaping.along(node.input(LENGTHS), 0, 2)
                        .greaterThan(node.input(LENGTHS).number(step));
                outputs.add(isRunning.choose(next, x.number(0)));
                state = isRunning.choose(next, state);
            } else {
                outputs.add(next);
                state = next;
            }
        }
        return List.of(Shaping.stack(outputs, 0), state);
    }
}
