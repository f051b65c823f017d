package rs.nd4j.array;

import java.lang.ref.WeakReference;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import rs.nd4j.compat.Callers;
import rs.nd4j.memory.Region;

/**
 * A dense layer's input times its weights, kept from the forward pass of a training step. DL4J overwrites that product
 * with the activations, and asks for it again going backward.
 */
final class ForwardProduct {
    private static final String LAYER = "org.deeplearning4j.nn.layers.BaseLayer";

    /** DL4J's workspace for what lasts from one pass to the other. */
    private static final String ACTIVATIONS = "WS_ALL_LAYERS_ACT";

    // A smaller product is computed again sooner than it is recognised and copied twice.
    private static final int FEWEST_TERMS = 64;
    private static final long FEWEST_MULTIPLICATIONS = 1 << 19;

    private final Factor input;
    private final Factor weights;

    /** Lies among the activations, and ends with them. */
    private final RustArray product;

    private ForwardProduct(RustArray input, RustArray weights, RustArray product) {
        this.input = new Factor(input);
        this.weights = new Factor(weights);
        this.product = product;
    }

    /** Keeps a copy of a product that was just computed, if a layer is going to ask for it again. */
    static void keep(RustArray input, RustArray weights, RustArray product) {
        long terms = input.size(1);
        if (terms < FEWEST_TERMS || product.length() < FEWEST_MULTIPLICATIONS / terms || !product.isAttached()) {
            return;
        }
        MemoryWorkspace workspace = product.data().getParentWorkspace();
        if (ACTIVATIONS.equals(workspace.getId())
                && Callers.methodBelow(LAYER, "preOutput").equals(LAYER + ".activate")) {
            RustArray copy = RustArray.allocate(product.dataType(), product.shape(), 'c', false, workspace);
            copy.assign(product);
            weights.forwardProduct = new ForwardProduct(input, weights, copy);
        }
    }

    /** Writes the product, if it has been kept and neither factor has changed since. It is given out only once. */
    static boolean repeat(RustArray input, RustArray weights, RustArray result) {
        ForwardProduct kept = weights.forwardProduct;
        if (kept == null) {
            return false;
        }
        weights.forwardProduct = null;
        boolean holds = kept.isInScope() && kept.input.isStill(input) && kept.weights.isStill(weights);
        if (holds) {
            result.assign(kept.product);
        }
        return holds;
    }

    /** Unlike the checks of an op's operands, this cannot be turned off. */
    private boolean isInScope() {
        MemoryWorkspace workspace = product.data().getParentWorkspace();
        return workspace.isScopeActive()
                && workspace.getGenerationId() == product.data().getGenerationId();
    }

    /** An array's content at one moment. It keeps no batch alive, as a frozen layer never comes back for its product. */
    private static final class Factor {
        private final WeakReference<Region> memory;
        private final int changes;
        private final long offset;
        private final JvmShapeInfo layout;

        Factor(RustArray array) {
            Region region = array.buffer().region();
            memory = new WeakReference<>(region);
            changes = region.changes();
            offset = array.data().offset();
            layout = array.info();
        }

        boolean isStill(RustArray array) {
            Region region = array.buffer().region();
            return region == memory.get()
                    && region.changes() == changes
                    && array.data().offset() == offset
                    && array.info() == layout;
        }
    }
}
