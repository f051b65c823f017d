package rs.nd4j.plan;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.config.SDValue;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.regularization.Regularization;

/** The gradients of the last step of {@code fit}, whose memory the next step reuses without a collection. */
final class SpentGradients {
    private final SameDiff model;
    private final List<String> names;

    /** Weak, so that a model which has stopped training keeps none. */
    private final List<WeakReference<INDArray>> arrays = new ArrayList<>();

    SpentGradients(SameDiff model, Collection<String> names) {
        this.model = model;
        this.names = List.copyOf(names);
    }

    void note(Map<String, SDValue> results) {
        if (!mayBeKept()) {
            names.forEach(
                    name -> arrays.add(new WeakReference<>(results.get(name).getTensorValue())));
        }
    }

    void close() {
        for (WeakReference<INDArray> reference : arrays) {
            INDArray array = reference.get();
            if (array != null && array.closeable()) {
                array.close();
            }
        }
        arrays.clear();
    }

    /** The updaters and the regularisations of nd4j-api keep no gradient, but a program's own may. */
    private boolean mayBeKept() {
        List<Regularization> regularisations = model.getTrainingConfig().getRegularization();
        return Stream.concat(
                        model.getUpdaterMap().values().stream(),
                        Stream.ofNullable(regularisations).flatMap(List::stream))
                .anyMatch(reader -> !reader.getClass().getName().startsWith("org.nd4j.linalg.learning."));
    }
}
