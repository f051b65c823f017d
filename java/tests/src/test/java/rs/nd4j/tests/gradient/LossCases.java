package rs.nd4j.tests.gradient;

import static rs.nd4j.tests.gradient.Sample.row;

import org.nd4j.autodiff.loss.LossReduce;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.ops.SDLoss;

final class LossCases {
    private LossCases() {}

    static void addTo(Cases cases) {
        weighted(cases, "absoluteDifference", SDLoss::absoluteDifference);
        weighted(cases, "meanSquaredError", SDLoss::meanSquaredError);
        weighted(cases, "meanPairwiseSquaredError", SDLoss::meanPairwiseSquaredError);
        weighted(cases, "hingeLoss", SDLoss::hingeLoss);
        weighted(cases, "huberLoss", (loss, y, p, w, reduce) -> loss.huberLoss(y, p, w, reduce, 0.2));
        weighted(cases, "logLoss", (loss, y, p, w, reduce) -> loss.logLoss(y, p, w, reduce, 1e-3));
        weighted(cases, "logPoisson", (loss, y, p, w, reduce) -> loss.logPoisson(y.mul(4), p, w, reduce, false));
        weighted(cases, "cosine loss", (loss, y, p, w, reduce) -> loss.cosineDistance(y, p, w, reduce, 1));
        weighted(
                cases,
                "sigmoidCrossEntropy",
                (loss, y, p, w, reduce) -> loss.sigmoidCrossEntropy(y, p, w, reduce, 0.2));
        weighted(
                cases,
                "softmaxCrossEntropy",
                (loss, y, p, w, reduce) -> loss.softmaxCrossEntropy(y, p, w, reduce, 0.2));
        cases.add("a loss without weights", s -> s.sd.loss.meanSquaredError(s.any(3, 4), s.any(3, 4), null));
        cases.add("l2Loss", s -> s.sd.loss.l2Loss(s.any(3, 4)));
        cases.add(
                "sparseSoftmaxCrossEntropy",
                s -> s.sd.loss.sparseSoftmaxCrossEntropy(s.any(2, 2, 3), s.rows(row(2, 0), row(1, 1))));
        cases.add(
                "cross-entropy with logits",
                s -> s.imported(
                                "softmax_cross_entropy_loss_with_logits",
                                op -> op.addIArgument(0),
                                s.any(3, 3),
                                s.positive(3, 3))[0]);
        cases.add(
                "weightedCrossEntropyWithLogits",
                s -> s.imported(
                        "weighted_cross_entropy_with_logits", s.between(0, 1, 3, 4), s.any(3, 4), s.positive(4)));
        cases.add(
                "ctc_loss",
                s -> s.imported(
                                "ctc_loss",
                                op -> op.addIArgument(0),
                                s.rows(row(1, 2), row(2, 0)),
                                s.any(2, 4, 3),
                                s.ints(2, 1),
                                s.ints(4, 3))[0]);
    }

    private static void weighted(Cases cases, String name, Loss loss) {
        for (LossReduce reduce : LossReduce.values()) {
            cases.add(
                    name + " " + reduce,
                    s -> loss.apply(
                            s.sd.loss, s.between(0.1, 0.9, 3, 4), s.between(0.1, 0.9, 3, 4), s.positive(3, 1), reduce));
        }
    }

    private interface Loss {
        SDVariable apply(SDLoss loss, SDVariable labels, SDVariable predictions, SDVariable weights, LossReduce reduce);
    }
}
