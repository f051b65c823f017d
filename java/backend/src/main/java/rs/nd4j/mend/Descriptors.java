package rs.nd4j.mend;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Callers;
import rs.nd4j.ffi.NativeOp;
import rs.nd4j.ffi.Registry;

/**
 * The named ops, as nd4j-api wants them described. It walks through them just before it settles which class loads which
 * op, and that is the one moment at which {@link LoadedOps} can step in.
 */
public final class Descriptors extends AbstractMap<String, CustomOpDescriptor> {
    /** Built on first use, which many programs never reach. */
    public static final Map<String, CustomOpDescriptor> BY_NAME = new Descriptors();

    /** The ops with a field of the type Integer. Asking who looks an op up is too slow for all of them. */
    private static final Set<String> SAVED_WRONGLY =
            Set.of("bincount", "log_softmax", "resize_area", "resize_bilinear");

    private final Map<String, CustomOpDescriptor> descriptors = new HashMap<>();

    private Descriptors() {
        OpDefinitions.install();
        for (Map.Entry<String, NativeOp> entry : Registry.customOps().entrySet()) {
            descriptors.put(entry.getKey(), describe(entry.getValue()));
        }
    }

    @Override
    public CustomOpDescriptor get(Object name) {
        if (name != null && SAVED_WRONGLY.contains(name)) {
            SavedProperties.mendIfSaving();
        }
        return descriptors.get(name);
    }

    @Override
    public boolean containsKey(Object name) {
        return descriptors.containsKey(name);
    }

    @Override
    public int size() {
        return descriptors.size();
    }

    @Override
    public Set<Entry<String, CustomOpDescriptor>> entrySet() {
        if (ApiVersion.IS_MENDED
                && Callers.include("org.nd4j.imports.converters.DifferentialFunctionClassHolder", "<init>")) {
            LoadedOps.register();
        }
        return Collections.unmodifiableMap(descriptors).entrySet();
    }

    private static CustomOpDescriptor describe(NativeOp op) {
        return CustomOpDescriptor.builder()
                .hash(op.hash())
                .numInputs(op.inputs())
                .numOutputs(op.outputs())
                .numIArgs(op.intArgs())
                .numTArgs(op.floatArgs())
                .allowsInplace(op.inPlace())
                .build();
    }
}
