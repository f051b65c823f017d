package rs.nd4j.onnx.operators;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import rs.nd4j.onnx.file.Refusal;

/** Gathers all that is wrong with a model, so that one message can tell it. */
final class Faults {
    /** A model may have the same fault in each of its layers. */
    private static final int MOST_PLACES_SHOWN = 3;

    private final Map<String, Set<String>> places = new LinkedHashMap<>();

    void add(String fault, Object place) {
        places.computeIfAbsent(fault, key -> new LinkedHashSet<>()).add(place.toString());
    }

    void refuseIfAny() {
        if (places.isEmpty()) {
            return;
        }
        StringBuilder list = new StringBuilder();
        places.forEach((fault, where) -> {
            list.append("\n- ").append(fault).append(": ");
            list.append(where.stream().limit(MOST_PLACES_SHOWN).collect(Collectors.joining(", ")));
            if (where.size() > MOST_PLACES_SHOWN) {
                list.append(" and ").append(where.size() - MOST_PLACES_SHOWN).append(" more");
            }
        });
        throw new Refusal("these parts are wrong or not supported:%s", list);
    }
}
