package rs.nd4j.tests.gradient;

import static rs.nd4j.tests.gradient.Sample.row;

import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.LocalResponseNormalizationConfig;
import org.nd4j.linalg.api.ops.impl.transforms.custom.DotProductAttention;
import org.nd4j.linalg.api.ops.impl.transforms.custom.MultiHeadDotProductAttention;
import org.nd4j.linalg.factory.Nd4j;

final class LayerCases {
    private LayerCases() {}

    static void addTo(Cases cases) {
        products(cases);
        layers(cases);
        dropouts(cases);
        graphs(cases);
    }

    private static void products(Cases cases) {
        cases.add("mmul", s -> s.any(2, 3).mmul(s.any(3, 4)));
        cases.add("mmul transposed", s -> s.sd.mmul(s.any(3, 3), s.any(3, 3), true, false, true));
        cases.add("mmul of a batch", s -> s.sd.mmul(s.any(2, 3, 3), s.any(3, 3), false, true, false));
        cases.add("mmul by a vector", s -> s.sd.mmul(s.any(3, 3), s.any(3)));
        cases.add(
                "Gemm",
                s -> s.imported("matmul", op -> op.addTArgument(0.5, 2), s.any(2, 3), s.any(3, 4), s.any(4))[0]);
        cases.add("tensorMmul", s -> s.sd.tensorMmul(s.any(3, 3, 2), s.any(2, 3), row(0), 1));
        cases.add("tensorMmul over two axes", s -> s.sd.tensorMmul(s.any(3, 3, 3), s.any(3, 2, 3), row(2, 0), 0, 2));
        cases.add(
                "batchMmul",
                s -> s.all(s.sd.batchMmul(
                        new SDVariable[] {s.any(3, 2), s.any(3, 2)},
                        new SDVariable[] {s.any(3, 4), s.any(3, 4)},
                        true,
                        false)));
        cases.add("cross", s -> s.sd.math.cross(s.any(2, 3), s.any(2, 3)));
    }

    private static void layers(Cases cases) {
        cases.add("linear", s -> s.sd.nn.linear(s.any(2, 3), s.any(3, 4), s.any(4)));
        cases.add("reluLayer", s -> s.sd.nn.reluLayer(s.any(2, 3), s.any(3, 4), s.any(4)));
        cases.add("softmax", s -> s.sd.nn.softmax(s.any(3, 3, 3), 1));
        cases.add("logSoftmax", s -> s.sd.nn.logSoftmax(s.any(3, 3, 3)));
        cases.add("logSoftmax along an axis", s -> s.sd.nn.logSoftmax(s.any(3, 3, 3), 0));
        cases.add("standardize", s -> s.sd.math.standardize(s.any(4, 4), 0));
        cases.add("layerNorm", s -> s.sd.nn.layerNorm(s.any(2, 4, 4), s.any(4), s.any(4), false, -1));
        cases.add("layerNorm without a bias", s -> s.sd.nn.layerNorm(s.any(2, 4, 4), s.any(4), true, 1, 2));
        cases.add(
                "batchNorm",
                s -> s.sd.nn.batchNorm(s.any(3, 3, 3), s.any(3), s.positive(3), s.any(3), s.any(3), 0.01, 1));
        cases.add(
                "localResponseNormalization",
                s -> s.sd.cnn.localResponseNormalization(
                        s.any(1, 3, 2, 5),
                        LocalResponseNormalizationConfig.builder()
                                .alpha(0.4)
                                .beta(0.6)
                                .bias(1.5)
                                .depth(2)
                                .build()));
        for (boolean flag : new boolean[] {false, true}) {
            cases.add(
                    "attention's weights " + flag,
                    s -> s.all(new DotProductAttention(
                                    s.sd,
                                    s.any(2, 3, 2),
                                    s.any(2, 3, 3),
                                    s.any(2, 4, 3),
                                    flag ? mask(s) : null,
                                    flag,
                                    true)
                            .outputVariables()));
            cases.add(
                    "weights of attention with heads " + flag,
                    s -> new MultiHeadDotProductAttention(
                                    s.sd,
                                    s.any(2, 3, 2),
                                    s.any(2, 3, 3),
                                    s.any(2, 3, 3),
                                    s.any(2, 2, 3),
                                    s.any(2, 2, 3),
                                    s.any(2, 2, 3),
                                    s.any(4, 3),
                                    flag ? mask(s) : null,
                                    flag,
                                    true)
                            .outputVariables()[1]);
            cases.add("biasAdd " + flag, s -> s.sd.nn.biasAdd(s.any(2, 3, 3, 3), s.any(3), flag));
            cases.add(
                    "attention " + flag,
                    s -> s.sd.nn.dotProductAttention(
                            s.any(2, 3, 2), s.any(2, 3, 3), s.any(2, 4, 3), flag ? mask(s) : null, flag));
            cases.add(
                    "attention with heads " + flag,
                    s -> s.sd.nn.multiHeadDotProductAttention(
                            s.any(2, 3, 2),
                            s.any(2, 3, 3),
                            s.any(2, 3, 3),
                            s.any(2, 2, 3),
                            s.any(2, 2, 3),
                            s.any(2, 2, 3),
                            s.any(4, 3),
                            flag ? mask(s) : null,
                            flag));
        }
    }

    private static SDVariable mask(Sample s) {
        return s.rows(row(1, 1, 0), row(1, 0, 1)).castTo(DataType.DOUBLE);
    }

    private static void dropouts(Cases cases) {
        cases.add("dropout", s -> s.sd.nn.dropout(s.any(5, 6), 0.6));
        cases.add("dropout of zeros", s -> s.sd.nn.dropout(s.variable(Nd4j.zeros(DataType.DOUBLE, 30)), 0.5));
        cases.add("dropoutInverted", s -> s.sd.nn.dropoutInverted(s.any(5, 6), 0.6));
        cases.add(
                "dropoutInverted between layers",
                s -> s.sd.nn.dropoutInverted(s.any(5, 2).mmul(s.any(2, 6)), 0.6).mmul(s.any(6, 2)));
    }

    /** Shapes of graphs that the walk, or fit's updates in place, could get wrong. */
    private static void graphs(Cases cases) {
        cases.add("a variable alone", s -> s.any(3));
        cases.add(
                "variables with one gradient",
                s -> s.sd.identity(s.any(3)).add(2).add(s.any(3).add(1)));
        cases.add("a branch behind a flat op", s -> {
            SDVariable x = s.between(1.2, 1.8, 3);
            SDVariable whole = s.sd.math.floor(x);
            return s.sd.ifCond(sd -> whole.sum().gt(0), sd -> whole.mul(2), sd -> whole.neg())
                    .mul(x);
        });
        cases.add(
                "stopGradient",
                s -> s.imported("stop_gradient", s.sd.math.floor(s.any(3))).mul(s.any(3)));
        cases.add("a variable used twice", s -> {
            SDVariable x = s.any(3, 3);
            return x.mmul(x).mul(x);
        });
        cases.add(
                "a variable behind an identity",
                s -> s.sd.math.cross(s.sd.identity(s.any(3)), s.sd.math.sin(s.any(3))));
        cases.add("a long way round", s -> {
            SDVariable near = s.any(3);
            SDVariable far = s.any(3);
            for (int layer = 0; layer < 4; layer++) {
                far = s.sd.math.cross(s.sd.math.sin(far), near);
            }
            return far.add(near);
        });
    }
}
