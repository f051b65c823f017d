package rs.nd4j.ffi;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.nd4j.linalg.exception.ND4JIllegalStateException;

/** The ops of the loaded library, by name and by number. */
public final class Registry {
    private static final Map<String, NativeOp> CUSTOM = new HashMap<>(2048);
    private static final Map<String, NativeOp> INTERNAL = new HashMap<>();
    private static final NativeOp[][] NUMBERED = new NativeOp[Table.values().length][0];

    static {
        Map<String, Table> tables = new HashMap<>();
        for (Table table : Table.values()) {
            tables.put(table.label(), table);
        }
        for (String line : Natives.describeOps().split("\n")) {
            String[] columns = line.split("\t");
            register(new NativeOp(tables.get(columns[0]), columns));
        }
    }

    private Registry() {}

    /** The custom op with this name or alias. Case matters. */
    public static NativeOp named(String name) {
        NativeOp op = findNamed(name);
        if (op == null) {
            throw missing("[" + name + "]");
        }
        return op;
    }

    /** The op with this name in a numbered table. This searches, so keep the result. */
    public static NativeOp named(Table table, String name) {
        for (NativeOp op : NUMBERED[table.ordinal()]) {
            if (op != null && op.name().equals(name)) {
                return op;
            }
        }
        throw missing("[" + table.label() + "." + name + "]");
    }

    /** The kernel behind a factory or BLAS method. */
    public static NativeOp internal(String name) {
        NativeOp op = INTERNAL.get(name);
        if (op == null) {
            throw missing("[" + name + "]");
        }
        return op;
    }

    /** The op with this number in a numbered table. */
    public static NativeOp numbered(Table table, int number) {
        NativeOp op = findNumbered(table, number);
        if (op == null) {
            throw missing(table.label() + " " + number);
        }
        return op;
    }

    /** The op with this {@link NativeOp#qualifiedName}. */
    public static NativeOp qualified(String name) {
        for (Table table : Table.values()) {
            if (name.startsWith(table.label() + ".")) {
                String simpleName = name.substring(table.label().length() + 1);
                return table == Table.INTERNAL ? internal(simpleName) : named(table, simpleName);
            }
        }
        return named(name);
    }

    /** As {@link #named}, but null if there is no such op. */
    public static NativeOp findNamed(String name) {
        return CUSTOM.get(name);
    }

    /** As {@link #numbered}, but null if there is no such op. */
    public static NativeOp findNumbered(Table table, int number) {
        NativeOp[] ops = NUMBERED[table.ordinal()];
        return number >= 0 && number < ops.length ? ops[number] : null;
    }

    /** Every custom op, under its name and each of its aliases. */
    public static Map<String, NativeOp> customOps() {
        return Collections.unmodifiableMap(CUSTOM);
    }

    private static void register(NativeOp op) {
        if (op.table() == Table.CUSTOM) {
            CUSTOM.put(op.name(), op);
            for (String alias : op.aliases()) {
                CUSTOM.put(alias, op);
            }
        } else if (op.table() == Table.INTERNAL) {
            INTERNAL.put(op.name(), op);
        } else {
            int table = op.table().ordinal();
            if (op.number() >= NUMBERED[table].length) {
                NUMBERED[table] = Arrays.copyOf(NUMBERED[table], 2 * op.number() + 1);
            }
            NUMBERED[table][op.number()] = op;
        }
    }

    private static ND4JIllegalStateException missing(String op) {
        return new ND4JIllegalStateException("Op " + op + " is not implemented in nd4j-rust " + Natives.version());
    }
}
