package rs.nd4j.layers;

import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.workspace.ArrayType;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.linalg.api.ndarray.INDArray;
import rs.nd4j.array.ChannelsLast;

/** Allocates the results of layers. */
final class Images {
    private Images() {}

    /** Uninitialised, with the shape of {@code model}, and laid out for the kernels where that is allowed. */
    static INDArray like(INDArray model, CNN2DFormat format, ArrayType role, LayerWorkspaceMgr workspaces) {
        return forKernels(workspaces.createUninitialized(role, model.dataType(), model.shape(), 'c'), format);
    }

    /** Takes a new row-major array. */
    static INDArray forKernels(INDArray images, CNN2DFormat format) {
        return format == CNN2DFormat.NCHW ? ChannelsLast.adopt(images) : images;
    }
}
