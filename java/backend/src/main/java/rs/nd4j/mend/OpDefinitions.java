package rs.nd4j.mend;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.ir.OpDescriptorHolder;
import org.nd4j.ir.OpNamespace.ArgDescriptor;
import org.nd4j.ir.OpNamespace.OpDescriptor;
import org.nd4j.ir.OpNamespace.OpDescriptorList;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Fields;

/**
 * Reads nd4j-api's list of the ops' arguments in its place. SameDiff needs that to save, copy or differentiate a graph,
 * and would parse it with a copy of Protocol Buffers that cannot start where {@code sun.misc.Unsafe} is denied.
 */
final class OpDefinitions {
    /** Java 23 is the first that can deny it. */
    static final boolean MUST_AVOID_UNSAFE = Runtime.version().feature() >= 23 && ApiVersion.IS_MENDED;

    /** Constants, as naming the holder's own fields would start it. */
    private static final String FILE = "/nd4j-op-def.pbtxt";

    private static final String FILE_PROPERTY = "samediff.import.nd4jdescriptors";
    private static final String EMPTY_FILE = "/rs/nd4j/mend/no-ops.pbtxt";

    private OpDefinitions() {}

    /** Starts the holder on an empty file, and then fills it. A program that names a file of its own keeps that. */
    static void install() {
        if (!MUST_AVOID_UNSAFE
                || System.getProperty(FILE_PROPERTY) != null
                || OpDescriptorHolder.class.getResource(EMPTY_FILE) == null) {
            return;
        }
        List<OpDescriptor> ops = read();
        ops.sort(Comparator.comparing(OpDescriptor::getName));
        Map<String, OpDescriptor> byName = new LinkedHashMap<>();
        ops.forEach(op -> byName.put(op.getName(), op));
        System.setProperty(FILE_PROPERTY, EMPTY_FILE);
        try {
            OpDescriptorHolder.INSTANCE =
                    OpDescriptorList.newBuilder().addAllOpList(ops).build();
        } finally {
            System.clearProperty(FILE_PROPERTY);
        }
        Fields.write(null, OpDescriptorHolder.class, "opDescriptorByName", byName);
    }

    /** The file is that of one release, and has a field or a brace on each line. */
    private static List<OpDescriptor> read() {
        List<OpDescriptor> ops = new ArrayList<>();
        try (BufferedReader lines = new BufferedReader(
                new InputStreamReader(OpDescriptorHolder.class.getResourceAsStream(FILE), StandardCharsets.UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("opList")) {
                    ops.add(readOp(lines));
                }
            }
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
        return ops;
    }

    private static OpDescriptor readOp(BufferedReader lines) throws IOException {
        OpDescriptor.Builder op = OpDescriptor.newBuilder();
        for (String line = next(lines); !line.equals("}"); line = next(lines)) {
            if (line.startsWith("name")) {
                op.setName(valueOf(line));
            } else if (line.startsWith("opDeclarationType")) {
                op.setOpDeclarationType(OpDescriptor.OpDeclarationType.valueOf(valueOf(line)));
            } else if (line.startsWith("argDescriptor")) {
                op.addArgDescriptor(readArgument(lines));
            }
        }
        return op.build();
    }

    private static ArgDescriptor readArgument(BufferedReader lines) throws IOException {
        ArgDescriptor.Builder argument = ArgDescriptor.newBuilder();
        for (String line = next(lines); !line.equals("}"); line = next(lines)) {
            if (line.startsWith("name")) {
                argument.setName(valueOf(line));
            } else if (line.startsWith("argType")) {
                argument.setArgType(ArgDescriptor.ArgType.valueOf(valueOf(line)));
            } else if (line.startsWith("argIndex")) {
                argument.setArgIndex(Integer.parseInt(valueOf(line)));
            }
        }
        return argument.build();
    }

    private static String next(BufferedReader lines) throws IOException {
        return lines.readLine().trim();
    }

    private static String valueOf(String field) {
        return field.substring(field.indexOf(':') + 1).replace('"', ' ').trim();
    }
}
