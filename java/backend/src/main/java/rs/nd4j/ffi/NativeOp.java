package rs.nd4j.ffi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/** One op of the Rust library. A negative count of operands or arguments means that the number varies. */
public final class NativeOp {
    private final Table table;
    private final String name;
    private final int number;
    private final long hash;
    private final int inputs;
    private final int outputs;
    private final int intArgs;
    private final int floatArgs;
    private final boolean inPlace;
    private final List<String> aliases;
    private final boolean keepsPackings;
    private final boolean writesInputs;

    /** Found on the first call. Threads may race to set it, as handles are immutable. */
    private MethodHandle entryPoint;

    /** Takes the columns of a line of {@link Natives#describeOps}. */
    NativeOp(Table table, String[] columns) {
        this.table = table;
        name = columns[1];
        number = Integer.parseInt(columns[2]);
        hash = Long.parseLong(columns[3]);
        inputs = Integer.parseInt(columns[4]);
        outputs = Integer.parseInt(columns[5]);
        intArgs = Integer.parseInt(columns[6]);
        floatArgs = Integer.parseInt(columns[7]);
        inPlace = columns[8].equals("1");
        aliases = columns[9].isEmpty() ? List.of() : List.of(columns[9].split(","));
        keepsPackings = columns[10].equals("1");
        writesInputs = columns[10].equals("2");
    }

    public Table table() {
        return table;
    }

    public String name() {
        return name;
    }

    /** The op's name, after that of its table unless it is a custom op: {@code Scalar.relu}. */
    public String qualifiedName() {
        return table == Table.CUSTOM ? name : table.label() + "." + name;
    }

    /** The op's number in a numbered table. */
    public int number() {
        return number;
    }

    /** The hash by which SameDiff files name a custom op. */
    public long hash() {
        return hash;
    }

    public int inputs() {
        return inputs;
    }

    public int outputs() {
        return outputs;
    }

    public int intArgs() {
        return intArgs;
    }

    public int floatArgs() {
        return floatArgs;
    }

    /** Whether ND4J may use the inputs as the outputs. */
    public boolean inPlace() {
        return inPlace;
    }

    /** Whether the op can keep what it packs from an input whose version it is given. */
    public boolean keepsPackings() {
        return keepsPackings;
    }

    /** Whether the op may change an input that is not also given as an output. */
    public boolean writesInputs() {
        return writesInputs;
    }

    /** Whether the op runs a plan, whose steps are reported to observers in its place. */
    boolean reportsSteps() {
        return table == Table.INTERNAL && name.equals("run_graph");
    }

    public List<String> aliases() {
        return aliases;
    }

    @Override
    public String toString() {
        return name;
    }

    /** Calls the op's native on the frame at this address, and returns its status. */
    int invoke(long frame) {
        try {
            return (int) link().invokeExact(frame);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new AssertionError("natives declare no exceptions", checked);
        }
    }

    MethodHandle link() {
        MethodHandle handle = entryPoint;
        if (handle == null) {
            entryPoint = handle = findEntryPoint();
        }
        return handle;
    }

    private MethodHandle findEntryPoint() {
        try {
            Class<?> holder = Class.forName("rs.nd4j.ffi.ops." + table.label() + "Ops");
            return MethodHandles.privateLookupIn(holder, MethodHandles.lookup())
                    .findStatic(holder, name, MethodType.methodType(int.class, long.class));
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("The library has the op " + name + ", but this jar does not declare it", missing);
        }
    }
}
