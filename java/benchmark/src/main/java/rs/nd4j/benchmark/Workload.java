package rs.nd4j.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** One call to time, named {@code group/name}. */
final class Workload {
    final String name;

    /** Makes the operands, and returns the call. Its result is an array, or null if it has nothing to compare. */
    final Function<Data, Supplier<?>> setUp;

    Workload(String name, Function<Data, Supplier<?>> setUp) {
        this.name = name;
        this.setUp = setUp;
    }

    static List<Workload> all() {
        List<Workload> all = new ArrayList<>(ModelWorkloads.all());
        all.addAll(NetworkWorkloads.all());
        all.addAll(GraphWorkloads.all());
        all.addAll(ArrayWorkloads.all());
        all.addAll(MachineWorkloads.all());
        return all;
    }

    static Workload named(String name) {
        return all().stream().filter(each -> each.name.equals(name)).findAny().orElseThrow();
    }

    static String groupOf(String name) {
        return name.substring(0, name.indexOf('/'));
    }
}
