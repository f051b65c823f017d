package rs.nd4j.tests.gradient;

import static rs.nd4j.tests.gradient.Sample.row;

import java.util.List;
import org.nd4j.autodiff.samediff.SDIndex;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.enums.PartitionMode;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.shape.ConfusionMatrix;
import org.nd4j.linalg.factory.Nd4j;

final class IndexCases {
    private IndexCases() {}

    static void addTo(Cases cases) {
        picks(cases);
        scatters(cases);
        for (String kind : List.of("sum", "mean", "max", "min", "prod")) {
            cases.add("segment " + kind, s -> s.imported("segment_" + kind, s.any(5, 2), s.ints(0, 0, 1, 2, 2)));
        }
        cases.add("unsortedSegmentSum", s -> s.sd.unsortedSegmentSum(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 4));
        cases.add("unsortedSegmentMean", s -> s.sd.unsortedSegmentMean(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 3));
        cases.add("unsortedSegmentMax", s -> s.sd.unsortedSegmentMax(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 3));
        cases.add("unsortedSegmentMin", s -> s.sd.unsortedSegmentMin(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 3));
        cases.add("unsortedSegmentProd", s -> s.sd.unsortedSegmentProd(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 3));
        cases.add("unsortedSegmentSqrtN", s -> s.sd.unsortedSegmentSqrtN(s.any(5, 2), s.ints(2, 0, 2, 1, 0), 3));
        cases.add(
                "listDiff",
                s -> s.sd.math
                        .listDiff(
                                s.sd.concat(0, s.sd.constant(Nd4j.createFromArray(7.0)), s.any(3)),
                                s.sd.constant(Nd4j.createFromArray(7.0)))[0]);
        cases.add(
                "confusionMatrix",
                s -> new ConfusionMatrix(s.sd, s.ints(2, 0, 2, 1), s.ints(1, 1, 1, 0), s.any(4), DataType.DOUBLE)
                        .outputVariable());
        cases.add("topK", s -> s.sd.nn.topK(s.any(2, 3, 5), 3, true)[0]);
        cases.add("nth_element", s -> s.imported("nth_element", s.any(3, 5), s.integer(1)));
        cases.add(
                "onehot of variables",
                s -> s.imported("onehot", op -> op.addIArgument(-1, 3), s.ints(2, 0), s.integer(3), s.any(), s.any())[
                        0]);
    }

    private static void picks(Cases cases) {
        cases.add("slice", s -> s.sd.slice(s.any(4, 5), row(1, 2), -1, 2));
        cases.add("slice by inputs", s -> s.sd.slice(s.any(4, 5), s.ints(1, 2), s.ints(2, 2)));
        cases.add("stridedSlice", s -> s.sd.stridedSlice(s.any(4, 5), new long[] {3, 0}, new long[] {0, 5}, -1, 2));
        cases.add(
                "stridedSlice by inputs",
                s -> s.sd.stridedSlice(s.any(4, 5), s.ints(0, 1), s.ints(4, 5), s.ints(3, 2)));
        cases.add("get", s -> s.any(3, 3, 3).get(SDIndex.point(-1), SDIndex.interval(1, 3)));
        // A literal index would become a variable of integers, which fit refuses.
        cases.add("a view", s -> s.any(3, 4).mul(2).getView(SDIndex.point(s.integer(1))));
        cases.add(
                "a view of a variable",
                s -> s.sd.math.cross(s.any(2, 3).getView(SDIndex.point(s.integer(1))), s.sd.math.sin(s.any(3))));
        cases.add("gather", s -> s.sd.gather(s.any(4, 3), s.ints(3, 1, 3, 3, 0), 0));
        cases.add("gather by a matrix", s -> s.sd.gather(s.any(3, 3, 3), s.rows(row(2, 2), row(0, 2)), 1));
        cases.add("gather by a scalar", s -> s.sd.gather(s.any(3, 3), s.integer(2), -1));
        cases.add("gather by arguments", s -> s.sd.gather(s.any(3, 3), row(2, 0, 2), 1));
        cases.add("gatherNd", s -> s.sd.gatherNd(s.any(3, 4, 2), s.rows(row(2, 1), row(0, 3), row(2, 1))));
        cases.add("embeddingLookup", s -> s.sd.math.embeddingLookup(s.any(4, 3), s.ints(1, 3, 1), PartitionMode.MOD));
        cases.add("dynamicPartition", s -> s.all(s.sd.dynamicPartition(s.any(5, 2), s.ints(1, 0, 0, 1, 1), 2)));
        cases.add(
                "dynamicStitch",
                s -> s.sd.dynamicStitch(new SDVariable[] {s.ints(3, 0), s.ints(1, 3, 2)}, s.any(2, 2), s.any(3, 2)));
    }

    private static void scatters(Cases cases) {
        for (String kind : List.of("add", "sub", "mul", "div", "max", "min", "update")) {
            String name = "scatter_" + kind;
            cases.add(name, s -> s.imported(name, s.any(4, 2), s.ints(3, 0, 3), s.any(3, 2)));
        }
        cases.add(
                "scatterMul by zero",
                s -> s.sd.scatterMul(s.any(2), s.ints(1, 1), s.variable(Nd4j.createFromArray(0.0, 2))));
        cases.add("scatterAdd of one value", s -> s.sd.scatterAdd(s.any(4, 2), s.ints(3, 0), s.any()));
        for (String kind : List.of("add", "sub", "update")) {
            String name = "scatter_nd_" + kind;
            cases.add(name, s -> s.imported(name, s.any(2, 3), s.rows(row(1, 2), row(0, 1), row(1, 2)), s.any(3)));
        }
        cases.add(
                "scatter_nd", s -> s.imported("scatter_nd", s.rows(row(2), row(0), row(2)), s.any(3, 2), s.ints(4, 2)));
    }
}
