package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.Nd4jRust;

/** Seeded random graphs give the same results and gradients as plans and op by op. */
class RandomGraphsTest {
    private static final int GRAPHS = Integer.getInteger("graphs", 200);

    @Test
    void plansAgreeWithTheirOps() {
        for (int seed = 0; seed < GRAPHS; seed++) {
            new RandomGraph(seed).check();
        }
    }

    /** Every value has the shape [2, n, n, n], so that any two can meet and a mistaken axis is not refused. */
    private static final class RandomGraph {
        private final SameDiff sd = SameDiff.create();
        private final List<SDVariable> values = new ArrayList<>();
        private final int seed;
        private final Random random;
        private final DataType type;
        private final int n;

        RandomGraph(int seed) {
            this.seed = seed;
            random = new Random(seed * 0x9E3779B97F4A7C15L);
            Nd4j.getRandom().setSeed(seed + 1);
            type = seed % 4 == 0 ? DataType.FLOAT : DataType.DOUBLE;
            n = 2 + random.nextInt(4);
            values.add(sd.placeHolder("x", type, -1, n, n, n));
            for (int count = 2 + random.nextInt(10); count > 0; count--) {
                values.add(pick(layers()).apply(random.nextInt(4) > 0 ? values.get(values.size() - 1) : pick(values)));
            }
        }

        void check() {
            SDVariable last = values.get(values.size() - 1);
            String[] outputs = {
                last.name(), random.nextInt(3) == 0 ? pick(values).name() : last.name()
            };
            Map<String, INDArray> inputs = Map.of("x", array(2, n, n, n).dup(pick(List.of('c', 'f'))));
            String plan = "seed " + seed + ": " + Nd4jRust.describePlan(sd, inputs, outputs);
            assertFalse(plan.contains("No plan"), plan);
            compare(() -> sd.output(inputs, outputs), plan);
            sd.variables().stream()
                    .filter(it -> it.name().startsWith("weight"))
                    .forEach(it -> it.getArr().muli(0.9));
            compare(() -> sd.output(inputs, outputs), plan);
            if (seed % 4 == 1) {
                sd.setLossVariables(sd.math.sin(last).sum());
                sd.createGradFunction("x");
                List<String> wanted = new ArrayList<>(List.of("x"));
                sd.variables().stream()
                        .filter(it -> it.getVariableType() == VariableType.VARIABLE && it.getGradient() != null)
                        .forEach(it -> wanted.add(it.name()));
                compare(() -> sd.calculateGradients(inputs, wanted), "gradient of " + plan);
            }
        }

        private static void compare(Supplier<Map<String, INDArray>> call, String message) {
            Map<String, INDArray> planned = call.get();
            Map<String, INDArray> expected = Plans.opByOp(call);
            assertEquals(expected.keySet(), planned.keySet(), message);
            expected.forEach((name, array) -> Plans.assertAgree(array, planned.get(name), message));
        }

        private List<UnaryOperator<SDVariable>> layers() {
            return List.of(
                    x -> x.add(operand()),
                    x -> operand().add(x),
                    x -> x.mul(operand()),
                    x -> x.rsub(operand()),
                    x -> x.div(sd.math.square(operand()).add(1)),
                    x -> sd.math.max(x, operand()),
                    x -> x.mul(0.7).rsub(0.2),
                    x -> sd.nn.relu(x, pick(List.of(0.0, 0.1))),
                    x -> sd.math.tanh(x),
                    x -> x.mul(sd.nn.sigmoid(x)),
                    x -> sd.nn.gelu(x),
                    x -> x.mul(0.5).mul(sd.math.erf(x.mul(Math.sqrt(0.5))).add(1)),
                    x -> sd.mmul(x, weight(n, n), random.nextBoolean(), random.nextBoolean(), false),
                    x -> x.reshape(-1, n).mmul(weight(n, n)).reshape(x.shape()),
                    x -> x.permute(permutation()),
                    x -> sd.identity(x).castTo(DataType.DOUBLE).castTo(type).add(1),
                    x -> x.sub(x.max(true, axis())),
                    x -> sd.gather(
                            sd.concat(1, x, pick(values)),
                            random.ints(n, 0, 2 * n).toArray(),
                            1),
                    x -> sd.cnn.avgPooling2d(
                            x, Pooling2DConfig.builder().kH(3).kW(3).pH(1).pW(1).build()),
                    this::attention,
                    this::layerNorm,
                    this::convolution,
                    x -> batchNorm(convolution(x)));
        }

        private SDVariable attention(SDVariable x) {
            SDVariable scores =
                    sd.mmul(x, pick(values), false, random.nextBoolean(), false).mul(0.3);
            return sd.nn.softmax(random.nextBoolean() ? scores.add(operand()) : scores, axis())
                    .mmul(pick(values));
        }

        private SDVariable layerNorm(SDVariable x) {
            SDVariable centred = x.sub(x.mean(true, axis()));
            return centred.mul(
                    sd.math.rsqrt(centred.mul(centred).mean(true, axis()).add(0.1)));
        }

        private SDVariable convolution(SDVariable x) {
            int size = pick(List.of(1, 3));
            Conv2DConfig config = Conv2DConfig.builder()
                    .kH(size)
                    .kW(size)
                    .paddingMode(PaddingMode.SAME)
                    .dataFormat(pick(List.of("NCHW", "NHWC")))
                    .build();
            return random.nextBoolean()
                    ? sd.cnn.conv2d(x, weight(size, size, n, n), weight(n), config)
                    : sd.cnn.depthWiseConv2d(x, weight(size, size, n, 1), config);
        }

        private SDVariable batchNorm(SDVariable x) {
            return sd.nn.batchNorm(
                    x, weight(n), sd.math.abs(weight(n)), weight(n), weight(n), 0.1, pick(List.of(1, 3)));
        }

        private SDVariable operand() {
            List<long[]> shapes = List.of(new long[] {n}, new long[] {n, 1}, new long[] {1, n, 1, 1}, new long[] {1});
            return random.nextInt(3) == 0 ? pick(values) : weight(pick(shapes));
        }

        private SDVariable weight(long... shape) {
            String name = "weight" + sd.variables().size();
            return random.nextBoolean() ? sd.var(name, array(shape)) : sd.constant(name, array(shape));
        }

        private INDArray array(long... shape) {
            return Nd4j.rand(type, shape).subi(0.5);
        }

        /** Mostly the last, which the passes look for. */
        private int axis() {
            return pick(List.of(3, 3, -1, -1, 2, 1));
        }

        private int[] permutation() {
            List<Integer> axes = new ArrayList<>(List.of(1, 2, 3));
            Collections.shuffle(axes, random);
            return new int[] {0, axes.get(0), axes.get(1), axes.get(2)};
        }

        private <T> T pick(List<T> choices) {
            return choices.get(random.nextInt(choices.size()));
        }
    }
}
