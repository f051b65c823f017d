package rs.nd4j.tests.gradient;

import static rs.nd4j.tests.gradient.Sample.row;

import java.util.List;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.enums.DataFormat;
import org.nd4j.enums.PadMode;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.custom.Roll;
import org.nd4j.linalg.api.ops.impl.shape.Eye;

final class ShapeCases {
    private ShapeCases() {}

    static void addTo(Cases cases) {
        moves(cases);
        joins(cases);
        copies(cases);
        fills(cases);
    }

    private static void moves(Cases cases) {
        cases.add("reshape", s -> s.any(2, 3, 4).permute(2, 0, 1).reshape(-1, 3));
        cases.add("reshape by an input", s -> s.sd.reshape(s.any(2, 6), s.ints(4, 3)));
        cases.add("flatten_2d", s -> s.imported("flatten_2d", op -> op.addIArgument(2), s.any(2, 3, 4))[0]);
        cases.add("set_shape", s -> s.imported("set_shape", s.any(2, 3), s.ints(3, 2)));
        cases.add("expandDims", s -> s.sd.expandDims(s.any(2, 3), -1));
        cases.add("squeeze", s -> s.sd.squeeze(s.any(1, 3, 1), 2));
        cases.add("transpose", s -> s.sd.transpose(s.any(3, 3, 3)));
        cases.add("permute", s -> s.sd.permute(s.any(3, 3, 3), -1, 0, 1));
        cases.add("permute by an input", s -> s.sd.permute(s.any(3, 3, 3), s.ints(1, -1, 0)));
        cases.add("roll", s -> new Roll(s.sd, s.any(3, 4), 5).outputVariable());
        cases.add("roll along axes", s -> new Roll(s.sd, s.any(3, 4), s.ints(1, -1), s.ints(0, -1)).outputVariable());
        cases.add("reverse", s -> s.sd.reverse(s.any(3, 3, 2), 1, -1));
        cases.add("reverseSequence", s -> s.sd.reverseSequence(s.any(4, 3, 2), s.ints(3, 1, 4), 0, 1));
        for (DataFormat format : DataFormat.values()) {
            cases.add("spaceToDepth " + format, s -> s.sd.cnn.spaceToDepth(s.any(1, 4, 4, 4), 2, format));
            cases.add("depthToSpace " + format, s -> s.sd.cnn.depthToSpace(s.any(1, 4, 4, 4), 2, format));
        }
        cases.add("spaceToBatch", s -> s.sd.cnn.spaceToBatch(s.any(1, 3, 5, 2), row(2, 2), row(1, 0), 1, 0));
        cases.add("batchToSpace", s -> s.sd.cnn.batchToSpace(s.any(4, 2, 3, 2), row(2, 2), row(1, 0), 0, 2));
        cases.add(
                "space_to_batch_nd",
                s -> s.imported("space_to_batch_nd", s.any(1, 5, 2), s.ints(3), s.rows(row(1, 0))));
        cases.add(
                "batch_to_space_nd",
                s -> s.imported("batch_to_space_nd", s.any(3, 2, 2), s.ints(3), s.rows(row(1, 0))));
    }

    private static void joins(Cases cases) {
        cases.add("concat", s -> s.sd.concat(-1, s.any(2, 1), s.any(2, 3), s.any(2, 2)));
        cases.add(
                "concat along an input",
                s -> s.imported(
                                "concat",
                                op -> {
                                    op.addBArgument(true);
                                    op.addDArgument(DataType.DOUBLE);
                                },
                                s.any(2, 2),
                                s.any(2, 2),
                                s.integer(1))[0]);
        cases.add("stack", s -> s.sd.stack(-1, s.any(2, 2), s.any(2, 2)));
        cases.add("stack of scalars", s -> s.sd.stack(0, s.any(), s.any()));
        cases.add("parallel_stack", s -> s.imported("parallel_stack", s.any(2, 2), s.any(2, 2)));
        cases.add("unstack", s -> s.all(s.sd.unstack(s.any(3, 3, 3), -2, 3)));
        cases.add("unstack with unused parts", s -> s.sd.unstack(s.any(3, 3), 1, 3)[1]);
        cases.add("split", s -> s.all(s.sd.split(s.any(4, 4), 2, -1)));
        cases.add("splitV", s -> s.all(s.sd.splitV(s.any(4, 4), s.ints(1, 3), 2, 1)));
        cases.add("flatten", s -> s.sd.flatten(new SDVariable[] {s.any(2, 3), s.any(2)}, "f"));
    }

    private static void copies(Cases cases) {
        cases.add("tile", s -> s.sd.tile(s.any(2, 3), 3, 2));
        cases.add("tile by an input", s -> s.sd.tile(s.any(2, 3), s.ints(1, 2)));
        cases.add("broadcast_to", s -> s.imported("broadcast_to", s.any(3, 1), s.ints(2, 3, 4)));
        cases.add("repeat", s -> s.sd.repeat(s.any(3, 3), s.ints(2), 1));
        cases.add("repeat unevenly", s -> s.sd.repeat(s.any(3, 3), s.ints(2, 0, 1), -1));
        cases.add("meshgrid", s -> s.all(s.sd.math.meshgrid(new SDVariable[] {s.any(2), s.any(3), s.any(2)}, true)));
        for (PadMode mode : PadMode.values()) {
            cases.add("pad " + mode, s -> s.sd.nn.pad(s.any(3, 4), s.rows(row(2, 1), row(0, 3)), mode, 0.7));
        }
        cases.add(
                "pad with a variable",
                s -> s.imported("pad", op -> op.addIArgument(0), s.any(3), s.rows(row(2, 1)), s.any())[0]);
        cases.add(
                "mirror_pad",
                s -> s.imported("mirror_pad", op -> op.addIArgument(1), s.any(3, 2), s.rows(row(2, 1), row(0, 2)))[0]);
    }

    /** A size of 3 that is a floating-point number and depends on a variable. */
    private static SDVariable size(Sample s) {
        return s.sd.math.floor(s.between(3.2, 3.8, 1));
    }

    private static void fills(Cases cases) {
        for (String name : List.of("random_normal", "random_bernoulli", "random_exponential", "randomuniform")) {
            cases.add(
                    name,
                    s -> s.imported(name, op -> op.addTArgument(0.5, 2), size(s))[0]
                            .castTo(DataType.DOUBLE)
                            .mul(s.any(3)));
        }
        cases.add(
                "randomuniform between variables",
                s -> s.imported("randomuniform", s.ints(5), s.between(-2, -1), s.positive()));
        cases.add(
                "zerosLike and onesLike",
                s -> s.sd.zerosLike(s.any(3)).add(s.sd.onesLike(s.any(3))).mul(s.any(3)));
        cases.add(
                "fill with a variable",
                s -> s.imported("fill", op -> op.addDArgument(DataType.DOUBLE), s.ints(2, 3), s.any())[0]);
        cases.add(
                "create",
                s -> s.imported(
                                "create",
                                op -> {
                                    op.addIArgument('c', DataType.DOUBLE.toInt());
                                    op.addBArgument(true);
                                },
                                size(s))[0]);
        cases.add("eye", s -> new Eye(s.sd, size(s)).outputVariable());
        cases.add("sequenceMask", s -> s.sd.sequenceMask(size(s), 4, DataType.DOUBLE));
        cases.add("linspace", s -> s.sd.linspace(s.any(), s.any(), s.integer(4), DataType.DOUBLE));
        cases.add("range", s -> s.sd.range(s.between(0, 0.1), s.between(3.5, 3.6), s.between(1, 1.1), DataType.DOUBLE));
    }
}
