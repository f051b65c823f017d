package rs.nd4j.mend.gradient;

import static rs.nd4j.mend.gradient.Rules.each;

import java.util.List;

/** Ops that move, join, split or make elements by their positions. */
final class ShapeRules {
    private ShapeRules() {}

    static void addTo(Rules rules) {
        rules.addForFirst(
                "reshape set_shape flatten_2d expand_dims squeeze",
                op -> op.gradient().shapedLike(op.x()));
        rules.addForFirst("permute transpose", ShapeRules::permute);
        rules.addForFirst("roll", ShapeRules::roll);
        rules.addForFirst("reverse reverse_sequence", op -> undoneBy(op.kernel().name(), op));
        addInverses(rules, "space_to_depth", "depth_to_space");
        addInverses(rules, "space_to_batch", "batch_to_space");
        addInverses(rules, "space_to_batch_nd", "batch_to_space_nd");
        rules.addForFirst("broadcast_to", op -> op.gradient().summedLike(op.x()));
        rules.addForFirst(
                "tile",
                op -> op.call("tile_bp")
                        .inputs(op.inputs())
                        .inputs(op.gradient())
                        .result());
        rules.add("repeat mirror_pad", Rearrangement::ofFirst);
        rules.add("meshgrid flatten", Rearrangement::ofAll);
        rules.add("pad", ShapeRules::pad);
        addJoins(rules);
        addFills(rules);
    }

    private static Value undoneBy(String kernel, Node op) {
        return op.call(kernel, op.gradient()).inputs(op.inputsFrom(1)).result();
    }

    private static void addInverses(Rules rules, String one, String other) {
        rules.addForFirst(one, op -> undoneBy(other, op));
        rules.addForFirst(other, op -> undoneBy(one, op));
    }

    private static Value permute(Node op) {
        if (op.inputs().size() > 1) {
            Value axes = op.input(1);
            return op.gradient()
                    .apply("permute", axes.apply("floormod", axes.size()).apply("invert_permutation"));
        }
        long[] axes = op.integers();
        long[] inverse = new long[axes.length];
        for (int place = 0; place < axes.length; place++) {
            inverse[Math.floorMod(axes[place], axes.length)] = place;
        }
        return Step.of("permute", op.gradient()).integers(inverse).result();
    }

    private static Value roll(Node op) {
        if (op.inputs().size() > 1) {
            return Step.of("roll", op.gradient(), op.input(1).negated())
                    .inputs(op.inputsFrom(2))
                    .result();
        }
        long[] shiftAndAxes = op.integers();
        shiftAndAxes[0] = -shiftAndAxes[0];
        return Step.of("roll", op.gradient()).integers(shiftAndAxes).result();
    }

    private static List<Value> pad(Node op) {
        boolean mirrors = op.integer(0, 0) != 0;
        if (mirrors) {
            return Rules.thenZeros(op, Rearrangement.ofFirst(op).subList(0, 1));
        }
        Value starts = Step.of("gather", op.input(1).reshaped(-1, 2), op.graph.integer(0))
                .integers(1)
                .result();
        Value inner = op.gradient().apply("slice", starts, op.x().shape());
        if (op.inputs().size() < 3) {
            return each(inner, null);
        }
        Value isInner = Step.of("pad", op.x().ones(), op.input(1)).integers(0).result();
        return each(inner, null, op.gradient().exceptWhere(isInner).totalLike(op.input(2)));
    }

    private static void addJoins(Rules rules) {
        rules.add("concat", op -> {
            int arrays = op.inputs().size() - (op.flag(0, false) ? 1 : 0);
            List<Value> parts = op.inputs().subList(0, arrays);
            Step twin = op.call("concat_bp").inputs(parts).inputs(op.gradient()).inputs(op.inputsFrom(arrays));
            return Rules.thenZeros(op, twin.resultsLike(parts));
        });
        rules.add("stack", op -> unstack(op, op.integer(0, 0)));
        rules.add("parallel_stack", op -> unstack(op, 0));
        rules.addForFirst(
                "unstack", op -> op.call("stack").inputs(op.gradients()).result());
        rules.addForFirst("split_v", op -> joined(op, 0, op.inputsFrom(2)));
        rules.add("split", op -> {
            // An input with the axis may come before the array or after it.
            boolean axisFirst = !op.x().type().isFPType();
            return axisFirst
                    ? each(null, joined(op, 1, op.inputs().subList(0, 1)))
                    : Rules.thenZeros(op, each(joined(op, 1, op.inputsFrom(1))));
        });
    }

    private static List<Value> unstack(Node op, long axis) {
        return Step.of("unstack", op.gradient()).integers(axis).resultsLike(op.inputs());
    }

    /** The outputs' gradients along the axis that is this integer argument, or else an input, or else 0. */
    private static Value joined(Node op, int axisArgument, List<Value> axisInput) {
        Step concat = Step.of("concat").inputs(op.gradients());
        return op.integers().length > axisArgument || axisInput.isEmpty()
                ? concat.integers(op.integer(axisArgument, 0)).result()
                : concat.inputs(axisInput).booleans(true).result();
    }

    private static void addFills(Rules rules) {
        rules.addFlat("zeros_as ones_as create eye");
        rules.add(
                "fill",
                op -> op.inputs().size() < 2
                        ? each((Value) null)
                        : each(null, op.gradient().totalLike(op.input(1))));
        rules.add("lin_space", op -> {
            Value stop = op.gradient()
                    .times(op.again(op.x().zeros(), op.input(1).ones())
                            .inputs(op.inputsFrom(2))
                            .result());
            return Rules.thenZeros(op, each(op.gradient().minus(stop).totalLike(op.x()), stop.totalLike(op.input(1))));
        });
        rules.add("range", ShapeRules::range);
    }

    /** The inputs are the limit alone, or the start, the limit and perhaps the step. */
    private static List<Value> range(Node op) {
        Value[] gradients = new Value[op.inputs().size()];
        if (gradients.length > 1) {
            gradients[0] = op.gradient().totalLike(op.x());
        }
        if (gradients.length > 2) {
            gradients[2] = op.gradient().times(op.y().positions()).totalLike(op.input(2));
        }
        return each(gradients);
    }
}
