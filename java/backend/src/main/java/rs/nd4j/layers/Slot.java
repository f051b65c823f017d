package rs.nd4j.layers;

import java.util.Optional;
import java.util.stream.Stream;

/** A layer, the class that it looks for, and the helper that it gets. All are names, so that none is loaded early. */
enum Slot {
    CONVOLUTION("convolution.ConvolutionLayer", "convolution.CudnnConvolutionHelper", "FusedConvolution"),
    BATCH_NORM("normalization.BatchNormalization", "normalization.CudnnBatchNormalizationHelper", "FusedBatchNorm"),
    LSTM("recurrent.LSTM", "recurrent.CudnnLSTMHelper", "FusedLstm");

    private final String layer;
    private final String sought;

    /** Has a public constructor without parameters, and is not final. */
    final String helper;

    Slot(String layer, String sought, String helper) {
        this.layer = "org.deeplearning4j.nn.layers." + layer;
        this.sought = "org.deeplearning4j.cuda." + sought;
        this.helper = Slot.class.getPackageName() + "." + helper;
    }

    static boolean serves(String layer) {
        return Stream.of(values()).anyMatch(slot -> slot.layer.equals(layer));
    }

    static Optional<Slot> seeking(String className) {
        return Stream.of(values()).filter(slot -> slot.sought.equals(className)).findAny();
    }
}
