package rs.nd4j.conformance;

import java.util.Arrays;

/** What a case can say about itself with {@code @name} or {@code @name=value}; docs/conformance.md explains each. */
enum Mark {
    REFUSED,
    GRAPHONLY,
    GRAD,
    NOGRAD,
    WRT,
    MUTATES,
    INPLACE,
    UPTO,
    MEMORYORDER,
    UNBOUNDED,
    ERRATIC,
    DENSE,
    EXTRAARGS,
    KEEPDIMS,
    ALLPAIRS;

    static Mark named(String name) {
        return Arrays.stream(values())
                .filter(mark -> mark.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new BadCase("unknown mark @" + name));
    }
}
