package rs.nd4j.mend;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.nd4j.imports.descriptors.tensorflow.TensorflowDescriptorParser;
import org.nd4j.shade.guava.collect.ForwardingMap;
import org.nd4j.shade.guava.collect.Maps;
import org.tensorflow.framework.OpDef;
import rs.nd4j.compat.Fields;

/**
 * TensorFlow's ops by name, parsed only once a definition is asked for. To load, copy or differentiate any graph,
 * nd4j-api counts them, and would start Protocol Buffers for that, as for the {@link OpDefinitions}.
 */
public final class TensorFlowDefinitions extends ForwardingMap<String, OpDef> {
    private static final String FIELD = "DESCRIPTORS";

    private Map<String, OpDef> byName;
    private Map<String, OpDef> parsed;

    private TensorFlowDefinitions() {}

    public static void install() {
        if (OpDefinitions.MUST_AVOID_UNSAFE) {
            Fields.write(null, TensorflowDescriptorParser.class, FIELD, new TensorFlowDefinitions());
        }
    }

    @Override
    protected synchronized Map<String, OpDef> delegate() {
        if (byName == null) {
            byName = Maps.asMap(names(), this::definition);
        }
        return byName;
    }

    private static Set<String> names() {
        try (InputStream file = TensorflowDescriptorParser.class.getResourceAsStream("/ops.proto")) {
            return Pattern.compile("^  name: \"(.*)\"", Pattern.MULTILINE)
                    .matcher(new String(file.readAllBytes(), StandardCharsets.UTF_8))
                    .results()
                    .map(field -> field.group(1))
                    .collect(Collectors.toUnmodifiableSet());
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    private OpDef definition(String name) {
        synchronized (TensorflowDescriptorParser.class) {
            if (parsed == null) {
                Fields.write(null, TensorflowDescriptorParser.class, FIELD, null);
                parsed = TensorflowDescriptorParser.opDescs();
            }
            return parsed.get(name);
        }
    }
}
