package rs.nd4j.layers;

import java.util.Optional;
import rs.nd4j.array.ChannelsLast;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.compat.Callers;

/**
 * Hands our helpers to DL4J's layers. A new layer asks for the backend's name, and looks for a cuDNN helper if that is
 * "CUDA". No CPU helper is named for the LSTM, so we answer that to a layer that we serve, and supply the class.
 */
public final class Helpers {
    private static final String DISABLE = "org.eclipse.deeplearning4j.helpers.disable";
    private static final String FACTORY = "org.deeplearning4j.nn.layers.HelperUtils";

    private Helpers() {}

    /** DL4J disables helpers by default. A value that the user gave stands. */
    public static void enable() {
        if (ApiVersion.IS_MENDED) {
            System.getProperties().putIfAbsent(DISABLE, "false");
        }
    }

    /** What to call the backend, if it is a layer in search of its helper that asks. */
    public static Optional<String> backendForLayer() {
        return Callers.firstCallerOf(FACTORY).map(layer -> {
            if (whyOff().isPresent() || !Slot.serves(layer)) {
                return "none";
            }
            HelperLoader.install();
            ChannelsLast.enable();
            return "CUDA";
        });
    }

    /** Empty if new layers get helpers. */
    public static Optional<String> whyOff() {
        if (Helpers.class.getResource("/" + FACTORY.replace('.', '/') + ".class") == null) {
            return Optional.of("Deeplearning4j is not on the class path");
        }
        if (!ApiVersion.IS_MENDED) {
            return Optional.of("they need version 1.0.0-M2.1");
        }
        return Boolean.getBoolean(DISABLE) ? Optional.of(DISABLE + " is true") : Optional.empty();
    }
}
