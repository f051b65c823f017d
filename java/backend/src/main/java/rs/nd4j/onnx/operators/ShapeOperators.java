package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Application;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** Operators that rearrange whole tensors. */
final class ShapeOperators {
    private ShapeOperators() {}

    static void define(OperatorTable table) {
        table.add("Identity", node -> node.input(0));
        table.add("Reshape", ShapeOperators::reshape).with("allowzero");
        table.add("Flatten", ShapeOperators::flatten).with("axis");
        table.add("Squeeze", ShapeOperators::squeeze).with("axes").limitedBy("Without axes, the sizes must be fixed.");
        table.add("Unsqueeze", ShapeOperators::unsqueeze).with("axes");
        table.add("Transpose", ShapeOperators::transpose).with("perm");
        table.add(
                        "Concat",
                        node -> Shaping.concat(
                                node.inputs(), node.attribute("axis").integer()))
                .with("axis");
        table.add(
                "Expand",
                node -> Shaping.broadcastTo(
                        node.input(0),
                        Shaping.broadcast(node.input(0).shape(), node.input(1).sizes())));
        table.add("Tile", ShapeOperators::tile);
        table.add("DepthToSpace", ShapeOperators::depthToSpace).with("blocksize mode");
        table.add("SpaceToDepth", ShapeOperators::spaceToDepth).with("blocksize mode");
    }

    /** A 0 stands for the input's size, and a -1 for what is left. */
    private static Tensor reshape(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] asked = node.input(1).sizes();
        if (!node.flag("allowzero")) {
            Arrays.setAll(asked, i -> i < x.rank() ? asked[i].equalTo(0).choose(x.size(i), asked[i]) : asked[i]);
        }
        Size[] given = Arrays.stream(asked).filter(size -> !size.is(-1)).toArray(Size[]::new);
        Refusal.unless(given.length >= asked.length - 1, "the shape %s has more than one -1", Arrays.toString(asked));
        Size rest = rest(x.shape(), given);
        Size[] result =
                Arrays.stream(asked).map(size -> size.is(-1) ? rest : size).toArray(Size[]::new);
        return Size.areKnown(result) || given.length == asked.length
                ? x.reshape(result)
                : Shaping.reshape(x, asked, result);
    }

    /** The size that completes a shape, if it is known once equal sizes are cancelled. Otherwise null. */
    private static Size rest(Size[] shape, Size[] given) {
        List<Size> dividend = new ArrayList<>(List.of(shape));
        Size divisor = Size.product(
                Arrays.stream(given).filter(size -> !dividend.remove(size)).toArray(Size[]::new));
        Size elements = Size.product(dividend.toArray(Size[]::new));
        return divisor.is(1) || Size.areKnown(elements, divisor) ? elements.floorDiv(divisor) : null;
    }

    private static Tensor flatten(OnnxNode node) {
        Tensor x = node.input(0);
        return Shaping.flatten(x, node.integer("axis", 1) == x.rank() ? x.rank() : node.axis(1));
    }

    private static Tensor squeeze(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] axes = node.sizes("axes", 1);
        if (axes == null || axes.length == 0) {
            long[] shape = Size.values("without axes, the sizes of " + x, x.shape());
            return x.reshape(
                    Size.all(Arrays.stream(shape).filter(size -> size != 1).toArray()));
        }
        return x.reshape(new AxisSet(axes, x.rank()).removeFrom(x.shape()));
    }

    private static Tensor unsqueeze(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] axes = node.requiredSizes("axes", 1);
        return x.reshape(new AxisSet(axes, x.rank() + axes.length).insertInto(x.shape()));
    }

    private static Tensor transpose(OnnxNode node) {
        Tensor x = node.input(0);
        long[] reversed = LongStream.rangeClosed(1, x.rank()).map(axis -> -axis).toArray();
        return Shaping.permute(
                x,
                Arrays.stream(node.integers("perm", reversed)).mapToInt(x::axis).toArray());
    }

    private static Tensor tile(OnnxNode node) {
        Tensor x = node.input(0);
        Size[] counts = node.input(1).sizes();
        Refusal.unless(counts.length == x.rank(), "it has %d counts for %s", counts.length, x);
        Size[] shape = x.shape();
        Arrays.setAll(shape, axis -> shape[axis].times(counts[axis]));
        return Arrays.equals(shape, x.shape()) ? x : new Application(Primitive.TILE, x, node.input(1)).result(shape);
    }

    private static Tensor depthToSpace(OnnxNode node) {
        Tensor x = node.input(0);
        Size block = Size.of(node.attribute("blocksize").integer());
        Size channels = x.size(1).floorDiv(block.times(block));
        Tensor blocks = node.choice("mode", "DCR", "CRD").equals("DCR")
                ? Shaping.permute(x.reshape(x.shapeWith(1, block, block, channels)), 0, 3, 4, 1, 5, 2)
                : Shaping.permute(x.reshape(x.shapeWith(1, channels, block, block)), 0, 1, 4, 2, 5, 3);
        return blocks.reshape(
                x.size(0), channels, x.size(2).times(block), x.size(3).times(block));
    }

    private static Tensor spaceToDepth(OnnxNode node) {
        Tensor x = node.input(0);
        Size block = Size.of(node.attribute("blocksize").integer());
        Size height = x.size(2).floorDiv(block);
        Size width = x.size(3).floorDiv(block);
        Tensor blocks = x.reshape(x.size(0), x.size(1), height, block, width, block);
        Tensor channels = node.choice("mode", "DCR", "CRD").equals("DCR")
                ? Shaping.permute(blocks, 0, 3, 5, 1, 2, 4)
                : Shaping.permute(blocks, 0, 1, 3, 5, 2, 4);
        return channels.reshape(x.size(0), Size.product(x.size(1), block, block), height, width);
    }
}
