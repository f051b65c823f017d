package rs.nd4j.tests;

import java.util.function.Supplier;

/** Builds networks whose layers have no helpers, as a reference for those that have. */
final class LayerHelpers {
    private static final String DISABLE = "org.eclipse.deeplearning4j.helpers.disable";

    private LayerHelpers() {}

    static <T> T without(Supplier<T> build) {
        System.setProperty(DISABLE, "true");
        try {
            return build.get();
        } finally {
            System.setProperty(DISABLE, "false");
        }
    }
}
