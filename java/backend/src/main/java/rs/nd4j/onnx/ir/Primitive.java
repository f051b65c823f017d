package rs.nd4j.onnx.ir;

import java.util.Map;
import java.util.function.Supplier;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.linalg.api.ops.impl.broadcast.BroadcastTo;
import org.nd4j.linalg.api.ops.impl.controlflow.Where;
import org.nd4j.linalg.api.ops.impl.indexaccum.custom.ArgMax;
import org.nd4j.linalg.api.ops.impl.indexaccum.custom.ArgMin;
import org.nd4j.linalg.api.ops.impl.layers.convolution.AvgPooling2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.AvgPooling3D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.BatchNorm;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Conv2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.Conv3D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.DeConv2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.DeConv3D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.DepthwiseConv2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.MaxPoolWithArgmax;
import org.nd4j.linalg.api.ops.impl.layers.convolution.MaxPooling2D;
import org.nd4j.linalg.api.ops.impl.layers.convolution.MaxPooling3D;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.LSTMLayer;
import org.nd4j.linalg.api.ops.impl.reduce.Mmul;
import org.nd4j.linalg.api.ops.impl.reduce.floating.Mean;
import org.nd4j.linalg.api.ops.impl.reduce.same.Prod;
import org.nd4j.linalg.api.ops.impl.reduce.same.Sum;
import org.nd4j.linalg.api.ops.impl.scalar.LeakyReLU;
import org.nd4j.linalg.api.ops.impl.scalar.RectifiedLinear;
import org.nd4j.linalg.api.ops.impl.scalar.Relu6;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterMax;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterMin;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterMul;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterNdAdd;
import org.nd4j.linalg.api.ops.impl.scatter.ScatterNdUpdate;
import org.nd4j.linalg.api.ops.impl.shape.Concat;
import org.nd4j.linalg.api.ops.impl.shape.Gather;
import org.nd4j.linalg.api.ops.impl.shape.GatherNd;
import org.nd4j.linalg.api.ops.impl.shape.Permute;
import org.nd4j.linalg.api.ops.impl.shape.Reshape;
import org.nd4j.linalg.api.ops.impl.shape.Shape;
import org.nd4j.linalg.api.ops.impl.shape.SizeAt;
import org.nd4j.linalg.api.ops.impl.shape.Stack;
import org.nd4j.linalg.api.ops.impl.shape.StridedSlice;
import org.nd4j.linalg.api.ops.impl.shape.Tile;
import org.nd4j.linalg.api.ops.impl.transforms.Pad;
import org.nd4j.linalg.api.ops.impl.transforms.bool.IsInf;
import org.nd4j.linalg.api.ops.impl.transforms.bool.IsNaN;
import org.nd4j.linalg.api.ops.impl.transforms.clip.ClipByValue;
import org.nd4j.linalg.api.ops.impl.transforms.custom.BitwiseAnd;
import org.nd4j.linalg.api.ops.impl.transforms.custom.BitwiseOr;
import org.nd4j.linalg.api.ops.impl.transforms.custom.BitwiseXor;
import org.nd4j.linalg.api.ops.impl.transforms.custom.CumSum;
import org.nd4j.linalg.api.ops.impl.transforms.custom.EqualTo;
import org.nd4j.linalg.api.ops.impl.transforms.custom.GreaterThan;
import org.nd4j.linalg.api.ops.impl.transforms.custom.GreaterThanOrEqual;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogSoftMax;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogicalAnd;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogicalNot;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogicalOr;
import org.nd4j.linalg.api.ops.impl.transforms.custom.LogicalXor;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Max;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Min;
import org.nd4j.linalg.api.ops.impl.transforms.custom.Pow;
import org.nd4j.linalg.api.ops.impl.transforms.custom.ReverseSequence;
import org.nd4j.linalg.api.ops.impl.transforms.custom.SoftMax;
import org.nd4j.linalg.api.ops.impl.transforms.custom.TopK;
import org.nd4j.linalg.api.ops.impl.transforms.dtype.Cast;
import org.nd4j.linalg.api.ops.impl.transforms.floating.Sqrt;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.AddOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.DivOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.FloorDivOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.FloorModOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.MulOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.SubOp;
import org.nd4j.linalg.api.ops.impl.transforms.pairwise.arithmetic.TruncateDivOp;
import org.nd4j.linalg.api.ops.impl.transforms.same.Abs;
import org.nd4j.linalg.api.ops.impl.transforms.same.Ceil;
import org.nd4j.linalg.api.ops.impl.transforms.same.Cube;
import org.nd4j.linalg.api.ops.impl.transforms.same.Floor;
import org.nd4j.linalg.api.ops.impl.transforms.same.Identity;
import org.nd4j.linalg.api.ops.impl.transforms.same.Negative;
import org.nd4j.linalg.api.ops.impl.transforms.same.Reciprocal;
import org.nd4j.linalg.api.ops.impl.transforms.same.Sign;
import org.nd4j.linalg.api.ops.impl.transforms.same.Square;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ACos;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ACosh;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ASin;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ASinh;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ATan;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ATanh;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Cos;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Cosh;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Erf;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Exp;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Expm1;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Log;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Rint;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Sigmoid;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Sin;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Sinh;
import org.nd4j.linalg.api.ops.impl.transforms.strict.SoftPlus;
import org.nd4j.linalg.api.ops.impl.transforms.strict.SoftSign;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tan;
import org.nd4j.linalg.api.ops.impl.transforms.strict.Tanh;
import org.nd4j.linalg.api.ops.random.impl.Range;

/**
 * The ops of nd4j-api that an imported graph is made of. Their classes are named here, because looking one up by its
 * name would first load every op's class, which takes over a second.
 */
public enum Primitive {
    ADD(AddOp::new),
    SUBTRACT(SubOp::new),
    MULTIPLY(MulOp::new),
    DIVIDE(DivOp::new),
    TRUNCATE_DIV(TruncateDivOp::new),
    FLOOR_DIV(FloorDivOp::new),
    FLOOR_MOD(FloorModOp::new),
    POW(Pow::new),
    MAXIMUM(Max::new),
    MINIMUM(Min::new),
    EQUAL(EqualTo::new),
    GREATER(GreaterThan::new),
    GREATER_OR_EQUAL(GreaterThanOrEqual::new),
    AND(LogicalAnd::new),
    OR(LogicalOr::new),
    XOR(LogicalXor::new),
    NOT(LogicalNot::new),
    BITWISE_AND(BitwiseAnd::new),
    BITWISE_OR(BitwiseOr::new),
    BITWISE_XOR(BitwiseXor::new),
    CUMSUM(CumSum::new),
    SOFTMAX(SoftMax::new),
    LOG_SOFTMAX(LogSoftMax::new),
    REVERSE_SEQUENCE(ReverseSequence::new),
    TOP_K(TopK::new),
    IDENTITY(Identity::new),
    NEGATE(Negative::new),
    ABS(Abs::new),
    SQUARE(Square::new),
    CUBE(Cube::new),
    RECIPROCAL(Reciprocal::new),
    SIGN(Sign::new),
    CEIL(Ceil::new),
    FLOOR(Floor::new),
    EXP(Exp::new),
    EXPM1(Expm1::new),
    LOG(Log::new),
    ERF(Erf::new),
    TANH(Tanh::new),
    SIGMOID(Sigmoid::new),
    SIN(Sin::new),
    COS(Cos::new),
    TAN(Tan::new),
    ASIN(ASin::new),
    ACOS(ACos::new),
    ATAN(ATan::new),
    SINH(Sinh::new),
    COSH(Cosh::new),
    ASINH(ASinh::new),
    ACOSH(ACosh::new),
    ATANH(ATanh::new),
    SOFTPLUS(SoftPlus::new),
    SOFTSIGN(SoftSign::new),
    RINT(Rint::new),
    SQRT(Sqrt::new),
    IS_NAN(IsNaN::new),
    IS_INF(IsInf::new),
    RELU(RectifiedLinear::new),
    RELU6(Relu6::new),
    LEAKY_RELU(LeakyReLU::new),
    CLIP(ClipByValue::new),
    CAST(Cast::new),
    WHERE(Where::new),
    GATHER(Gather::new),
    GATHER_ND(GatherNd::new),
    STRIDED_SLICE(StridedSlice::new),
    CONCAT(Concat::new),
    STACK(Stack::new),
    RESHAPE(Reshape::new),
    PERMUTE(Permute::new),
    TILE(Tile::new),
    SIZE_AT(SizeAt::new),
    SHAPE_OF(Shape::new),
    BROADCAST_TO(BroadcastTo::new),
    PAD(Pad::new),
    SCATTER_ND_UPDATE(ScatterNdUpdate::new),
    SCATTER_ND_ADD(ScatterNdAdd::new),
    SCATTER_MUL(ScatterMul::new),
    SCATTER_MAX(ScatterMax::new),
    SCATTER_MIN(ScatterMin::new),
    SUM(Sum::new),
    PRODUCT(Prod::new),
    REDUCE_MAX(org.nd4j.linalg.api.ops.impl.reduce.same.Max::new),
    REDUCE_MIN(org.nd4j.linalg.api.ops.impl.reduce.same.Min::new),
    MEAN(Mean::new),
    ARG_MAX(ArgMax::new),
    ARG_MIN(ArgMin::new),
    MATMUL(Mmul::new),
    BATCH_NORM(BatchNorm::new),
    CONV_2D(Conv2D::new),
    CONV_3D(Conv3D::new),
    DEPTHWISE_CONV_2D(DepthwiseConv2D::new),
    DECONV_2D(DeConv2D::new),
    DECONV_3D(DeConv3D::new),
    MAX_POOL_2D(MaxPooling2D::new),
    MAX_POOL_3D(MaxPooling3D::new),
    AVG_POOL_2D(AvgPooling2D::new),
    AVG_POOL_3D(AvgPooling3D::new),
    MAX_POOL_WITH_ARGMAX(MaxPoolWithArgmax::new),
    RANGE(Range::new),
    /** Forward in time, with the usual activations and all three outputs. */
    LSTM(Primitive::lstm);

    private final Supplier<DifferentialFunction> constructor;

    Primitive(Supplier<DifferentialFunction> constructor) {
        this.constructor = constructor;
    }

    DifferentialFunction create() {
        return constructor.get();
    }

    /** The class would misread its own flags. */
    private static DifferentialFunction lstm() {
        LSTMLayer layer = new LSTMLayer();
        layer.setPropertiesForFunction(Map.of("retFullSequence", true, "retLastH", true, "retLastC", true));
        return layer;
    }
}
