package rs.nd4j.array;

import java.lang.ref.WeakReference;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.JvmShapeInfo;
import rs.nd4j.memory.Region;

/**
 * A dense layer's input times its weights, in the forward pass of a training step. DL4J overwrites that product with
 * the activations, and asks for it again going backward. Once a layer has done so, its next product is kept.
 */
final class ForwardProduct {
    /** DL4J's workspace for what lasts from one pass to the other. */
    private static final String ACTIVATIONS = "WS_ALL_LAYERS_ACT";

    // A smaller product is computed again sooner than it is copied twice.
    private static final int FEWEST_TERMS = 64;
    private static final long FEWEST_MULTIPLICATIONS = 1 << 18;

    private final Factor input;
    private final Factor weights;

    /** Lies among the activations, and ends with them. Null if it is not expected to be wanted, or has been. */
    private RustArray copy;

    private boolean wasRepeated;

    private ForwardProduct(RustArray input, RustArray weights) {
        this.input = new Factor(input);
        this.weights = new Factor(weights);
    }

    /** Notes a product that was just computed, if it is one of a forward pass. */
    static void note(RustArray input, RustArray weights, RustArray product) {
        long terms = input.size(1);
        if (terms < FEWEST_TERMS || product.length() < FEWEST_MULTIPLICATIONS / terms || !product.isAttached()) {
            return;
        }
        MemoryWorkspace workspace = product.data().getParentWorkspace();
        if (ACTIVATIONS.equals(workspace.getId())) {
            ForwardProduct last = weights.forwardProduct;
            ForwardProduct next = new ForwardProduct(input, weights);
            if (last != null && last.wasRepeated) {
                next.copy = RustArray.allocate(product.dataType(), product.shape(), 'c', false, workspace);
                next.copy.assign(product);
            }
            weights.forwardProduct = next;
        }
    }

    /** Writes the product, if it has been kept and neither factor has changed since. Returns whether it did. */
    static boolean repeat(RustArray input, RustArray weights, RustArray result) {
        ForwardProduct last = weights.forwardProduct;
        if (last == null || !last.input.isStill(input) || !last.weights.isStill(weights)) {
            return false;
        }
        RustArray kept = last.copy;
        last.copy = null;
        last.wasRepeated = true;
        if (kept == null || !isInScope(kept)) {
            return false;
        }
        result.assign(kept);
        return true;
    }

    /** Unlike the checks of an op's operands, this cannot be turned off. */
    private static boolean isInScope(RustArray array) {
        MemoryWorkspace workspace = array.data().getParentWorkspace();
        return workspace.isScopeActive()
                && workspace.getGenerationId() == array.data().getGenerationId();
    }

    /** An array's content at one moment. It keeps no batch alive. */
    private static final class Factor {
        private final WeakReference<Region> memory;
        private final int writes;
        private final long offset;
        private final JvmShapeInfo layout;

        Factor(RustArray array) {
            Region region = array.buffer().region();
            memory = new WeakReference<>(region);
            writes = region.writes();
            offset = array.data().offset();
            layout = array.info();
        }

        boolean isStill(RustArray array) {
            Region region = array.buffer().region();
            return region == memory.get()
                    && region.isUnchangedSince(writes)
                    && array.data().offset() == offset
                    && array.info() == layout;
        }
    }
}
