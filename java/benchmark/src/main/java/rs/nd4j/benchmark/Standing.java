package rs.nd4j.benchmark;

import java.util.Collections;
import java.util.List;

/** How many times faster nd4j-rust is than one peer, in each workload of one group. */
final class Standing {
    final String peer;
    final String group;
    final List<Double> ratios;

    Standing(String peer, String group, List<Double> ratios) {
        this.peer = peer;
        this.group = group;
        this.ratios = ratios;
    }

    double geometricMean() {
        return Math.exp(ratios.stream().mapToDouble(Math::log).average().orElseThrow());
    }

    double worst() {
        return Collections.min(ratios);
    }
}
