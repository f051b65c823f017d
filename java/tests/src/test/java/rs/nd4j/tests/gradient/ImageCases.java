package rs.nd4j.tests.gradient;

import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.enums.ImageResizeMethod;
import org.nd4j.linalg.factory.Nd4j;

final class ImageCases {
    private ImageCases() {}

    static void addTo(Cases cases) {
        sizes(cases);
        colours(cases);
    }

    private static void sizes(Cases cases) {
        for (ImageResizeMethod method : ImageResizeMethod.values()) {
            cases.add(
                    "image " + method,
                    s -> s.sd.image.imageResize(s.any(1, 3, 4, 1), s.ints(5, 2), false, true, method));
        }
        cases.add("image nearest", s -> s.imported("resize_nearest_neighbor", s.any(2, 3, 4, 1), s.ints(5, 2)));
        cases.add("image by area", s -> s.imported("resize_area", s.any(1, 3, 4, 2), s.ints(5, 2)));
        cases.add("image bilinear", s -> s.sd.image.resizeBiLinear(s.any(1, 3, 4, 2), 5, 2, true, false));
        cases.add("image bicubic", s -> s.sd.image.resizeBiCubic(s.any(1, 3, 4, 2), s.ints(5, 2), false, true));
        cases.add("image crops", s -> {
            SDVariable boxes =
                    s.sd.constant(Nd4j.createFromArray(new double[][] {{0.1, 0.2, 0.8, 0.9}, {1, -0.5, 0, 1}}));
            return s.sd.image.cropAndResize(s.any(2, 3, 3, 2), boxes, s.ints(1, 1), s.ints(2, 3));
        });
        cases.add("image patches", s -> s.sd.cnn.extractImagePatches(s.any(1, 3, 3, 2), 2, 2, 1, 2, 1, 1, true));
    }

    private static void colours(Cases cases) {
        cases.add("colour rgbToYiq", s -> s.sd.image.rgbToYiq(pixels(s)));
        cases.add("colour yiqToRgb", s -> s.sd.image.yiqToRgb(pixels(s)));
        cases.add("colour rgbToYuv", s -> s.sd.image.rgbToYuv(s.positive(3)));
        cases.add("colour yuvToRgb", s -> s.sd.image.yuvToRgb(pixels(s)));
        cases.add("colour rgbToHsv", s -> s.sd.image.rgbToHsv(pixels(s)));
        cases.add("colour hsvToRgb", s -> s.sd.image.hsvToRgb(pixels(s)));
        cases.add("colour adjustHue", s -> s.sd.image.adjustHue(pixels(s), 0.3));
        cases.add("colour adjustSaturation", s -> s.sd.image.adjustSaturation(pixels(s), 1.6));
        cases.add("colour adjustContrast", s -> s.sd.image.adjustContrast(pixels(s), 1.5));
        cases.add(
                "colour contrast by an input", s -> s.imported("adjust_contrast_v2", s.any(2, 2, 1, 3), s.constant()));
    }

    private static SDVariable pixels(Sample s) {
        return s.between(0.1, 0.9, 2, 4, 3);
    }
}
