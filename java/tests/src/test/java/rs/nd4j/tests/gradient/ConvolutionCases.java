package rs.nd4j.tests.gradient;

import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.linalg.api.ops.custom.FusedBatchNorm;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Pooling2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv1DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv3DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.DeConv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.DeConv3DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling3DConfig;

/** Every axis of the images has the size 3, so that a case fits either place of the channels. */
final class ConvolutionCases {
    private ConvolutionCases() {}

    static void addTo(Cases cases) {
        for (boolean channelsFirst : new boolean[] {true, false}) {
            images(cases, channelsFirst);
            volumes(cases, channelsFirst);
        }
        cases.add(
                "conv1d",
                s -> s.sd.cnn.conv1d(
                        s.any(1, 2, 5),
                        s.any(2, 2, 3),
                        s.any(3),
                        Conv1DConfig.builder()
                                .k(2)
                                .d(2)
                                .paddingMode(PaddingMode.CAUSAL)
                                .build()));
        cases.add("pnormPooling2d", s -> {
            Pooling2DConfig norm = Pooling2DConfig.builder()
                    .kH(2)
                    .kW(2)
                    .type(Pooling2D.Pooling2DType.PNORM)
                    .extra(3)
                    .build();
            return new Pooling2D(s.sd, new SDVariable[] {s.any(1, 2, 3, 3)}, norm).outputVariable();
        });
        cases.add("im2Col", s -> s.sd.cnn.im2Col(s.any(1, 2, 3, 3), window(true)));
        cases.add(
                "col2Im",
                s -> s.sd.cnn.col2Im(
                        s.any(1, 1, 2, 3, 2, 3),
                        Conv2DConfig.builder().kH(4).kW(4).sH(2).pW(1).build()));
        cases.add("maxPoolWithArgmax", s -> s.sd.cnn.maxPoolWithArgmax(s.any(1, 2, 3, 3), pool(true))[0]);
        cases.add(
                "maxPoolWithArgmax with channels last",
                s -> s.sd.cnn
                        .maxPoolWithArgmax(
                                s.any(1, 3, 3, 3),
                                Pooling2DConfig.builder()
                                        .kH(2)
                                        .kW(2)
                                        .isNHWC(true)
                                        .build())[0]);
        cases.add("upsampling2d by one factor", s -> s.sd.cnn.upsampling2d(s.any(1, 2, 2, 3), 2));
        cases.add(
                "Conv2DBackpropInput",
                s -> s.imported(
                                "deconv2d_tf",
                                op -> op.addIArgument(2, 2, 2, 2, 0, 0, 1, 1, 1, 1),
                                s.ints(1, 3, 4, 2),
                                s.any(2, 2, 2, 3),
                                s.any(1, 2, 2, 3))[0]);
    }

    private static void images(Cases cases, boolean channelsFirst) {
        String format = channelsFirst ? "NCHW" : "NHWC";
        Conv2DConfig window = window(channelsFirst);
        cases.add("conv2d " + format, s -> s.sd.cnn.conv2d(s.any(1, 3, 3, 3), s.any(2, 2, 3, 2), s.any(2), window));
        cases.add(
                "depthWiseConv2d " + format,
                s -> s.sd.cnn.depthWiseConv2d(s.any(1, 3, 3, 3), s.any(2, 2, 3, 2), s.any(6), window));
        cases.add(
                "separableConv2d " + format,
                s -> s.sd.cnn.separableConv2d(
                        s.any(1, 3, 3, 3), s.any(2, 2, 3, 1), s.any(1, 1, 3, 2), s.any(2), window));
        cases.add(
                "deconv2d " + format,
                s -> s.sd.cnn.deconv2d(
                        s.any(1, 3, 3, 3),
                        s.any(2, 2, 2, 3),
                        s.any(2),
                        DeConv2DConfig.builder()
                                .kH(2)
                                .kW(2)
                                .sH(2)
                                .dataFormat(format)
                                .build()));
        cases.add("maxPooling2d " + format, s -> s.sd.cnn.maxPooling2d(s.any(1, 3, 3, 3), pool(channelsFirst)));
        cases.add("avgPooling2d " + format, s -> s.sd.cnn.avgPooling2d(s.any(1, 3, 3, 3), pool(channelsFirst)));
        cases.add("upsampling2d " + format, s -> s.sd.cnn.upsampling2d(s.any(1, 3, 3, 3), 2, 1, channelsFirst));
        cases.add(
                "fusedBatchNorm " + format,
                s -> new FusedBatchNorm(s.sd, s.any(1, 3, 3, 3), s.any(3), s.any(3), channelsFirst ? 1 : 0, 1)
                        .outputVariables()[0]);
    }

    private static void volumes(Cases cases, boolean channelsFirst) {
        String format = channelsFirst ? "NCDHW" : "NDHWC";
        Pooling3DConfig pool = Pooling3DConfig.builder()
                .kD(2)
                .kH(1)
                .kW(2)
                .sD(2)
                .isSameMode(true)
                .isNCDHW(channelsFirst)
                .build();
        cases.add(
                "conv3d " + format,
                s -> s.sd.cnn.conv3d(
                        s.any(1, 3, 3, 3, 3),
                        s.any(2, 1, 2, 3, 1),
                        Conv3DConfig.builder()
                                .kD(2)
                                .kH(1)
                                .kW(2)
                                .sH(2)
                                .dataFormat(format)
                                .build()));
        cases.add(
                "deconv3d " + format,
                s -> s.sd.cnn.deconv3d(
                        s.any(1, 3, 3, 3, 3),
                        s.any(2, 1, 2, 1, 3),
                        DeConv3DConfig.builder()
                                .kD(2)
                                .kH(1)
                                .kW(2)
                                .sH(2)
                                .dataFormat(format)
                                .build()));
        cases.add("maxPooling3d " + format, s -> s.sd.cnn.maxPooling3d(s.any(1, 3, 3, 3, 3), pool));
        cases.add("avgPooling3d " + format, s -> s.sd.cnn.avgPooling3d(s.any(1, 3, 3, 3, 3), pool));
        cases.add("upsampling3d " + format, s -> s.sd.cnn.upsampling3d(s.any(1, 3, 3, 3, 3), channelsFirst, 2, 1, 2));
    }

    private static Conv2DConfig window(boolean channelsFirst) {
        return Conv2DConfig.builder()
                .kH(2)
                .kW(2)
                .sH(2)
                .paddingMode(PaddingMode.SAME)
                .dataFormat(channelsFirst ? "NCHW" : "NHWC")
                .build();
    }

    private static Pooling2DConfig pool(boolean channelsFirst) {
        return Pooling2DConfig.builder()
                .kH(2)
                .kW(2)
                .sH(2)
                .paddingMode(PaddingMode.SAME)
                .isNHWC(!channelsFirst)
                .build();
    }
}
