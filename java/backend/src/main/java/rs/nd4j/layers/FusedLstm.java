package rs.nd4j.layers;

import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.gradient.DefaultGradient;
import org.deeplearning4j.nn.gradient.Gradient;
import org.deeplearning4j.nn.layers.recurrent.FwdPassReturn;
import org.deeplearning4j.nn.layers.recurrent.LSTMHelper;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.common.primitives.Pair;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationHardSigmoid;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.activations.impl.ActivationReLU;
import org.nd4j.linalg.activations.impl.ActivationSigmoid;
import org.nd4j.linalg.activations.impl.ActivationSoftSign;
import org.nd4j.linalg.activations.impl.ActivationTanH;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.call.Watchers;

/**
 * Runs an {@code LSTM} layer over a whole sequence in one call, and its gradient in another.
 *
 * <p>A training step of DL4J runs the layer forwards twice: for its output, and again just before the gradient. So the
 * first run's tape is kept, and stands in for the second if that has the very same operands.
 */
public class FusedLstm implements LSTMHelper {
    /** In the order of their numbers in the kernel. */
    private static final List<IActivation> ACTIVATIONS = List.of(
            new ActivationIdentity(),
            new ActivationTanH(),
            new ActivationSigmoid(),
            new ActivationHardSigmoid(),
            new ActivationReLU(),
            new ActivationSoftSign());

    /** The tapes of all layers are kept at once, so a larger one is made again instead. */
    private static final long MOST_KEPT_BYTES = 64L << 20;

    private LstmTape kept;

    public FusedLstm() {}

    @Override
    public boolean checkSupported() {
        return true;
    }

    @Override
    public boolean checkSupported(IActivation gate, IActivation activation, boolean hasPeepholes) {
        return !hasPeepholes && numberOf(gate) >= 0 && numberOf(activation) >= 0;
    }

    @Override
    public Map<String, Long> helperMemoryUse() {
        return Map.of("tape", kept == null ? 0 : kept.bytes());
    }

    @Override
    public FwdPassReturn activate(
            Layer layer,
            NeuralNetConfiguration conf,
            IActivation gate,
            INDArray input,
            INDArray recurrentWeights,
            INDArray inputWeights,
            INDArray bias,
            boolean training,
            INDArray firstHidden,
            INDArray firstMemory,
            boolean forBackprop,
            boolean forwards,
            String inputWeightKey,
            INDArray mask,
            boolean hasPeepholes,
            LayerWorkspaceMgr workspaces) {
        IActivation activation = ((BaseLayer) conf.getLayer()).getActivationFn();
        long[] functions = {numberOf(gate), numberOf(activation)};
        LstmSequence sequence = new LstmSequence(
                input, inputWeights, recurrentWeights, bias, firstHidden, firstMemory, mask, functions);
        boolean supported = forwards && checkSupported(gate, activation, hasPeepholes) && sequence.isWellFormed();
        if (!supported || inputWeights.wasClosed() || Watchers.needOpObjects()) {
            return null;
        }
        return HelperFailure.reported(
                () -> forBackprop ? rerun(sequence, workspaces) : run(sequence, training, workspaces));
    }

    @Override
    public Pair<Gradient, INDArray> backpropGradient(
            NeuralNetConfiguration conf,
            IActivation gate,
            INDArray input,
            INDArray recurrentWeights,
            INDArray inputWeights,
            INDArray epsilon,
            boolean truncated,
            int mostSteps,
            FwdPassReturn pass,
            boolean forwards,
            String inputWeightKey,
            String recurrentWeightKey,
            String biasKey,
            Map<String, INDArray> gradientViews,
            INDArray mask,
            boolean hasPeepholes,
            LayerWorkspaceMgr workspaces) {
        if (!(pass instanceof TapedPass)) {
            return null;
        }
        return HelperFailure.reported(() -> {
            Gradient gradient = new DefaultGradient();
            for (String key : List.of(inputWeightKey, recurrentWeightKey, biasKey)) {
                gradient.gradientForVariable().put(key, gradientViews.get(key));
            }
            long steps = truncated ? Math.min(mostSteps, input.size(2)) : input.size(2);
            INDArray gradInput = steps < input.size(2)
                    ? workspaces.create(ArrayType.ACTIVATION_GRAD, input.dataType(), input.shape(), 'f')
                    : workspaces.createUninitialized(ArrayType.ACTIVATION_GRAD, input.dataType(), input.shape(), 'f');
            TapedPass taped = (TapedPass) pass;
            try (LstmTape tape = taped.tape) {
                // DL4J has zeroed the gradients.
                if (steps > 0) {
                    INDArray[] gradients =
                            gradient.gradientForVariable().values().toArray(new INDArray[0]);
                    taped.sequence.backward(tape, input, epsilon, steps, gradInput, gradients);
                }
            }
            return new Pair<>(gradient, gradInput);
        });
    }

    private FwdPassReturn run(LstmSequence sequence, boolean training, LayerWorkspaceMgr workspaces) {
        dropTape();
        FwdPassReturn pass = new FwdPassReturn();
        pass.fwdPassOutput = sequence.newOutput(workspaces);
        if (training && LstmTape.bytesToKeep(sequence) <= MOST_KEPT_BYTES) {
            kept = LstmTape.record(sequence, pass.fwdPassOutput);
            kept.remember(sequence);
            return withLastState(pass, kept);
        }
        pass.lastMemCell = sequence.forward(pass.fwdPassOutput);
        pass.lastAct = LstmSequence.lastStep(pass.fwdPassOutput).dup('f');
        return pass;
    }

    /** DL4J reads no output from this run. */
    private FwdPassReturn rerun(LstmSequence sequence, LayerWorkspaceMgr workspaces) {
        if (kept != null && !kept.isOf(sequence)) {
            dropTape();
        }
        LstmTape tape = kept != null ? kept : LstmTape.record(sequence, sequence.newOutput(workspaces));
        kept = null;
        return withLastState(new TapedPass(sequence, tape), tape);
    }

    private void dropTape() {
        if (kept != null) {
            kept.close();
            kept = null;
        }
    }

    private static FwdPassReturn withLastState(FwdPassReturn pass, LstmTape tape) {
        pass.lastAct = tape.lastHidden.dup('f');
        pass.lastMemCell = tape.lastMemory.dup('c');
        return pass;
    }

    /** -1 for a function that the kernel lacks. A subclass may compute anything, and yet be equal to its parent. */
    private static int numberOf(IActivation function) {
        int number = function == null ? -1 : ACTIVATIONS.indexOf(function);
        return number >= 0 && ACTIVATIONS.get(number).getClass() == function.getClass() ? number : -1;
    }

    /** Carries a tape from the second run to the gradient. */
    private static final class TapedPass extends FwdPassReturn {
        final LstmSequence sequence;
        final LstmTape tape;

        TapedPass(LstmSequence sequence, LstmTape tape) {
            this.sequence = sequence;
            this.tape = tape;
        }
    }
}
