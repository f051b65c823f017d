package rs.nd4j.tests.gradient;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.nd4j.autodiff.samediff.SDVariable;

/** Small graphs by name. Each is differentiated for all of its variables. */
final class Cases {
    final Map<String, Function<Sample, SDVariable>> byName = new LinkedHashMap<>();

    Cases() {
        ElementwiseCases.addTo(this);
        ReductionCases.addTo(this);
        ShapeCases.addTo(this);
        IndexCases.addTo(this);
        LayerCases.addTo(this);
        ConvolutionCases.addTo(this);
        LinearAlgebraCases.addTo(this);
        ImageCases.addTo(this);
        RecurrentCases.addTo(this);
        LossCases.addTo(this);
    }

    void add(String name, Function<Sample, SDVariable> graph) {
        if (byName.put(name, graph) != null) {
            throw new IllegalStateException("Two cases are named " + name);
        }
    }
}
