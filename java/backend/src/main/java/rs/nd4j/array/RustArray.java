package rs.nd4j.array;

import com.google.flatbuffers.FlatBufferBuilder;
import java.util.Arrays;
import java.util.List;
import org.nd4j.common.util.ArrayUtil;
import org.nd4j.graph.FlatArray;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.BaseNDArrayProxy;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.reduce.longer.MatchCondition;
import org.nd4j.linalg.api.shape.Shape;
import org.nd4j.linalg.api.shape.options.ArrayOptionsHelper;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.conditions.Condition;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.workspace.WorkspaceUtils;
import rs.nd4j.memory.RustBuffer;

/**
 * The backend's array. Most overrides only save time: they try {@link Shortcuts} or {@link Views}, and fall
 * back on the inherited method. The others say what they mend.
 */
@SuppressWarnings({"unchecked", "overrides"}) // As in StridedArray.
public final class RustArray extends StridedArray {
    private static final long serialVersionUID = 1;
    private static final long[] SCALAR_SHAPE = {};

    /** The last one with this array for a dense layer's weights. */
    transient ForwardProduct forwardProduct;

    RustArray(DataBuffer buffer, Layout layout) {
        super(buffer, layout);
    }

    /** An array over existing memory. A positive offset counts from the start of the buffer's root. */
    public RustArray(DataBuffer buffer, long[] shape, long[] strides, long offset, char order) {
        this(buffer, shape, strides, offset, order, buffer.dataType());
    }

    /** The type is recorded in the shape information. It differs from that of a compressed buffer. */
    public RustArray(DataBuffer buffer, long[] shape, long[] strides, long offset, char order, DataType type) {
        this(buffer, offset, Layout.strided(type, shape, strides, order));
    }

    public RustArray(DataBuffer buffer, long[] shape, long[] strides, long offset, long elementStride, char order) {
        this(buffer, offset, Layout.of(shape, strides, elementStride, order, Layout.flagsOf(buffer.dataType())));
    }

    /** A new array with the given strides. */
    public RustArray(
            DataType type,
            long[] shape,
            long[] strides,
            long offset,
            char order,
            boolean zeroed,
            MemoryWorkspace workspace) {
        this(type, offset, Layout.strided(type, shape, strides, order), zeroed, workspace);
    }

    /** A new array inside a larger buffer. */
    public RustArray(
            DataType type, long[] shape, long[] paddings, long[] offsets, char order, MemoryWorkspace workspace) {
        super(type, shape, paddings, offsets, order, workspace);
    }

    /** A new array that holds a copy of the slices. */
    public RustArray(List<INDArray> slices, long[] shape, long[] strides, char order) {
        this(slices.get(0).dataType(), shape, strides, 0, order, true, currentWorkspace());
        boolean scalars = slices.get(0).isScalar();
        for (int i = 0; i < (scalars ? length() : slices()); i++) {
            if (scalars) {
                put(i, slices.get(i));
            } else {
                putSlice(i, slices.get(i));
            }
        }
    }

    private RustArray(DataBuffer buffer, long offset, Layout layout) {
        this(offset > 0 ? RustBuffer.cast(buffer).view(offset, Strides.span(layout.info)) : buffer, layout);
    }

    private RustArray(DataType type, long offset, Layout layout, boolean zeroed, MemoryWorkspace workspace) {
        this(RustBuffer.allocate(type, offset + Strides.span(layout.info), zeroed, workspace), offset, layout);
    }

    /** A new array in the current workspace, for a caller that will write every element. */
    public static RustArray uninitialized(DataType type, long[] shape, char order) {
        return allocate(type, shape, order, false, currentWorkspace());
    }

    /** A new array in the current workspace. */
    public static RustArray zeros(DataType type, long[] shape, char order) {
        return allocate(type, shape, order, true, currentWorkspace());
    }

    /** A new array in the given workspace, or in none if that is null. */
    public static RustArray allocate(
            DataType type, long[] shape, char order, boolean zeroed, MemoryWorkspace workspace) {
        Layout layout = Layout.dense(type, shape, order);
        return new RustArray(RustBuffer.allocate(type, layout.info.getLength(), zeroed, workspace), layout);
    }

    /** An array with neither shape nor buffer, as {@code Nd4j.empty} returns. */
    public static RustArray empty(DataType type) {
        long flags = Layout.flagsOf(type) | ArrayOptionsHelper.ATYPE_EMPTY_BIT;
        return new RustArray(null, Layout.of(SCALAR_SHAPE, SCALAR_SHAPE, 1, 'c', flags));
    }

    /** A view that starts so many elements after the first element of {@code base}. */
    public static RustArray view(INDArray base, long offset, long[] shape, long[] strides) {
        Nd4j.getCompressor().autoDecompress(base);
        return Views.of((RustArray) base, offset, shape, strides, Shape.getOrder(shape, strides, 1) == 'f' ? 'f' : 'c');
    }

    // Views

    @Override
    public INDArray get(INDArrayIndex... indexes) {
        INDArray view = Views.get(this, indexes);
        if (view != null) {
            return view;
        }
        Selection selection = new Selection(this, indexes);
        if (selection.hasLists()) {
            return selection.gather();
        }
        view = Views.get(this, selection.indexes());
        if (view == null) {
            // For a point outside its axis, the inherited method gives either nothing or a neighbour's elements.
            view = super.get(selection.indexes());
            if (!view.isEmpty()) {
                selection.checkPoints();
            }
        }
        return view;
    }

    // The inherited forms of the next two add the rank to a negative index.

    @Override
    public INDArray slice(long index) {
        return super.slice(index < 0 ? Positions.along(this, 0, index) : index);
    }

    @Override
    public INDArray slice(long index, int axis) {
        return super.slice(index < 0 ? Positions.along(this, axis, index) : index, axis);
    }

    @Override
    public INDArray tensorAlongDimension(long index, int... axes) {
        if (index < 0) {
            throw new IllegalArgumentException("The index of a sub-array must be >= 0, got " + index);
        }
        INDArray view = Views.along(this, index, axes);
        return view != null ? view : super.tensorAlongDimension(index, axes);
    }

    @Override
    public INDArray permute(int... axes) {
        INDArray view = Views.permute(this, axes);
        return view != null ? view : super.permute(axes);
    }

    @Override
    public INDArray permutei(int... axes) {
        Layout layout = Views.permutedLayout(this, axes);
        if (layout == null) {
            return super.permutei(axes);
        }
        setLayout(layout);
        return this;
    }

    @Override
    public INDArray reshape(char order, boolean enforceView, long... shape) {
        INDArray result = Views.reshape(this, order, enforceView, shape);
        return result != null ? result : super.reshape(order, enforceView, shape);
    }

    /** The inherited method forgets the offset of a view. */
    @Override
    public INDArray getScalar(long... indexes) {
        boolean partial = indexes.length < rank() && !isVector();
        long at = Positions.of(this, partial ? Arrays.copyOf(indexes, rank()) : indexes);
        if (!isPlain() || indexes.length > rank()) {
            return super.getScalar(indexes);
        }
        return Views.scalar(this, at < 0 ? Shape.getOffset(shapeInfoJava(), indexes) : at);
    }

    @Override
    public INDArray getScalar(long index) {
        if (index < -length()) {
            throw new ND4JIllegalStateException("Index " + index + " lies outside " + length() + " elements");
        }
        return super.getScalar(index);
    }

    @Override
    public INDArray getScalar(int... indexes) {
        return getScalar(ArrayUtil.toLongArray(indexes));
    }

    /** The inherited method passes 64-bit integers through a double, and fills only a copy if an index is a list. */
    @Override
    public INDArray put(INDArrayIndex[] indexes, Number element) {
        new Selection(this, indexes).forEachView(view -> view.assign(element));
        return this;
    }

    // The inherited forms of the next three pass 64-bit integers through a double.

    @Override
    public INDArray get(INDArray indexes) {
        if (!isZ() || rank() != 1 || indexes.rank() > 1) {
            return super.get(indexes);
        }
        RustArray picked = uninitialized(dataType(), new long[] {indexes.length()}, Nd4j.order());
        for (long i = 0; i < picked.length(); i++) {
            picked.data.put(i, getLong(indexes.getLong(i)));
        }
        return picked;
    }

    @Override
    public INDArray putSlice(int slice, INDArray values) {
        boolean whole = isZ() && isVector() && !isScalar() && values.isVector() && values.length() == length();
        return whole ? assign(values.reshape(shape())) : super.putSlice(slice, values);
    }

    @Override
    public INDArray broadcast(INDArray result) {
        if (!isZ() || !isScalar() || Shape.shapeEquals(result.shape(), shape())) {
            return super.broadcast(result);
        }
        return uninitialized(dataType(), result.shape(), Nd4j.order()).assign(getLong(0));
    }

    // Conditions. The inherited methods lose those that exist only as Java code, and the tolerance of epsEquals.

    @Override
    public INDArray cond(Condition condition) {
        return isEmpty() ? super.cond(condition) : Masks.of(this, condition);
    }

    @Override
    public Number scan(Condition condition) {
        if (Masks.needsJava(condition)) {
            return Masks.of(this, condition).scan(Conditions.notEquals(0));
        }
        return Nd4j.exec(new MatchCondition(this, condition.epsThreshold(), condition))
                .getDouble(0);
    }

    @Override
    public INDArray match(Number comparand, Condition condition) {
        return Masks.against(this, comparand, condition);
    }

    @Override
    public INDArray match(INDArray comparands, Condition condition) {
        if (!equalShapes(comparands) || dataType() != comparands.dataType()) {
            throw new IllegalArgumentException("match needs comparands of type and shape " + dataType()
                    + Arrays.toString(shape()) + ", but got " + comparands.dataType()
                    + Arrays.toString(comparands.shape()));
        }
        return Masks.against(this, comparands, condition);
    }

    @Override
    public INDArray getWhere(Number comparand, Condition condition) {
        return Masks.pick(this, Masks.against(this, comparand, condition));
    }

    /** As on nd4j-native, a single element swaps roles with several comparands. */
    @Override
    public INDArray getWhere(INDArray comparands, Condition condition) {
        if (length() == 1 && comparands.length() > 1) {
            return comparands.getWhere(this, condition);
        }
        return Masks.pick(this, Masks.against(this, comparands, condition));
    }

    /** The inherited method takes the comparands for the place to write its mask, which works only if they are BOOL. */
    @Override
    public INDArray putWhere(INDArray comparands, INDArray values, Condition condition) {
        if (comparands.isB() && !isB()) {
            return putWhereWithMask(comparands.assign(cond(condition)), values);
        }
        return withValues(Masks.against(this, comparands, condition), values);
    }

    @Override
    public INDArray putWhere(Number comparand, INDArray values, Condition condition) {
        return withValues(match(comparand, condition), values);
    }

    /** Values of this array's shape keep their places, and others fill the marked places in turn. */
    private INDArray withValues(INDArray mask, INDArray values) {
        return equalShapes(values) ? Masks.replace(this, mask, values, ulike()) : putWhereWithMask(mask, values);
    }

    @Override
    public INDArray putWhere(Number comparand, Number value, Condition condition) {
        return putWhereWithMask(match(comparand, condition), value);
    }

    /** The inherited method rounds the value to the default type. */
    @Override
    public INDArray putWhereWithMask(INDArray mask, Number value) {
        return putWhereWithMask(
                mask, uninitialized(dataType(), SCALAR_SHAPE, 'c').assign(value));
    }

    @Override
    public INDArray replaceWhere(INDArray values, Condition condition) {
        return Masks.needsJava(condition) && values.length() == length()
                ? Masks.replace(this, Masks.of(this, condition), values, this)
                : super.replaceWhere(values, condition);
    }

    @Override
    public INDArray assignIf(INDArray values, Condition condition) {
        return Masks.needsJava(condition) && values.length() == length()
                ? Masks.replace(this, Masks.of(values, condition), values, this)
                : super.assignIf(values, condition);
    }

    // Copies

    @Override
    public RustArray ulike() {
        return ChannelsLast.has(this) ? ChannelsLast.ulike(this) : unspecifiedTwin();
    }

    RustArray unspecifiedTwin() {
        return BufferArrayFactory.unspecified(dataType(), jvmShapeInfo.getShape(), ordering(), currentWorkspace());
    }

    @Override
    public INDArray dup(char order) {
        if (!isPlain() || isS()) {
            return super.dup(order);
        }
        WorkspaceUtils.assertValidArray(this, "Cannot duplicate INDArray");
        return ChannelsLast.has(this)
                ? ChannelsLast.dup(this, order)
                : uninitialized(dataType(), jvmShapeInfo.getShape(), order).assign(this);
    }

    @Override
    public INDArray unsafeDuplication() {
        WorkspaceUtils.assertValidArray(this, "Cannot duplicate array");
        if (!isPlain() || isView()) {
            return dup(ordering());
        }
        DataBuffer copy = Nd4j.createBuffer(dataType(), buffer().elementCount(), false);
        Nd4j.getMemoryManager().memcpy(copy, data);
        return Nd4j.createArrayFromShapeBuffer(copy, shapeInformation);
    }

    @Override
    public INDArray unsafeDuplication(boolean blocking) {
        return unsafeDuplication();
    }

    @Override
    public INDArray assign(INDArray source) {
        ChannelsLast.follow(source, this, "assign");
        return Shortcuts.copy(source, this) ? this : super.assign(source);
    }

    @Override
    public INDArray assign(Number value) {
        return Shortcuts.fill(this, value) ? this : super.assign(value);
    }

    /** The inherited method copies into a buffer of the default type, whatever the array's. */
    @Override
    public INDArray leverage() {
        MemoryWorkspace current = currentWorkspace();
        MemoryWorkspace parent = current == null ? null : current.getParentWorkspace();
        if (parent == null || !isAttached() || data.getParentWorkspace() == parent) {
            return super.leverage();
        }
        Nd4j.getMemoryManager().setCurrentWorkspace(parent);
        try {
            return migrate();
        } finally {
            Nd4j.getMemoryManager().setCurrentWorkspace(current);
        }
    }

    // Arithmetic

    @Override
    public INDArray add(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.ADD, this, other);
        return result != null ? result : super.add(other);
    }

    @Override
    public INDArray addi(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.ADD, this, other, result) ? result : super.addi(other, result);
    }

    @Override
    public INDArray addi(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.ADD, this, n, result) ? result : super.addi(n, result);
    }

    @Override
    public INDArray sub(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.SUBTRACT, this, other);
        return result != null ? result : super.sub(other);
    }

    @Override
    public INDArray subi(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.SUBTRACT, this, other, result) ? result : super.subi(other, result);
    }

    @Override
    public INDArray subi(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.SUBTRACT, this, n, result) ? result : super.subi(n, result);
    }

    @Override
    public INDArray mul(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.MULTIPLY, this, other);
        return result != null ? result : super.mul(other);
    }

    @Override
    public INDArray muli(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.MULTIPLY, this, other, result) ? result : super.muli(other, result);
    }

    @Override
    public INDArray muli(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.MULTIPLY, this, n, result) ? result : super.muli(n, result);
    }

    @Override
    public INDArray div(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.DIVIDE, this, other);
        return result != null ? result : super.div(other);
    }

    @Override
    public INDArray divi(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.DIVIDE, this, other, result) ? result : super.divi(other, result);
    }

    @Override
    public INDArray divi(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.DIVIDE, this, n, result) ? result : super.divi(n, result);
    }

    @Override
    public INDArray rsub(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.REVERSE_SUBTRACT, this, other);
        return result != null ? result : super.rsub(other);
    }

    @Override
    public INDArray rsubi(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.REVERSE_SUBTRACT, this, other, result)
                ? result
                : super.rsubi(other, result);
    }

    @Override
    public INDArray rsubi(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.REVERSE_SUBTRACT, this, n, result) ? result : super.rsubi(n, result);
    }

    @Override
    public INDArray rdiv(INDArray other) {
        INDArray result = Shortcuts.combine(Arithmetic.REVERSE_DIVIDE, this, other);
        return result != null ? result : super.rdiv(other);
    }

    @Override
    public INDArray rdivi(INDArray other, INDArray result) {
        return Shortcuts.combine(Arithmetic.REVERSE_DIVIDE, this, other, result) ? result : super.rdivi(other, result);
    }

    @Override
    public INDArray rdivi(Number n, INDArray result) {
        return Shortcuts.combine(Arithmetic.REVERSE_DIVIDE, this, n, result) ? result : super.rdivi(n, result);
    }

    @Override
    public INDArray sum(int... axes) {
        INDArray result = Shortcuts.reduce(Shortcuts.SUM, this, false, axes);
        return result != null ? result : super.sum(axes);
    }

    @Override
    public INDArray sum(boolean keepDims, int... axes) {
        INDArray result = Shortcuts.reduce(Shortcuts.SUM, this, keepDims, axes);
        return result != null ? result : super.sum(keepDims, axes);
    }

    @Override
    public INDArray max(boolean keepDims, int... axes) {
        INDArray result = Shortcuts.reduce(Shortcuts.MAX, this, keepDims, axes);
        return result != null ? result : super.max(keepDims, axes);
    }

    @Override
    public INDArray min(boolean keepDims, int... axes) {
        INDArray result = Shortcuts.reduce(Shortcuts.MIN, this, keepDims, axes);
        return result != null ? result : super.min(keepDims, axes);
    }

    @Override
    public INDArray mean(boolean keepDims, int... axes) {
        INDArray result = Shortcuts.reduce(Shortcuts.MEAN, this, keepDims, axes);
        return result != null ? result : super.mean(keepDims, axes);
    }

    /** As on nd4j-native, a single row keeps its rank, without which nd4j-api's StandardScaler fails. */
    @Override
    public INDArray std(int... axes) {
        INDArray result = super.std(axes);
        boolean singleRow = rank() == 2 && isRowVector() && Arrays.equals(axes, new int[] {0});
        return singleRow ? result.reshape(shape()) : result;
    }

    @Override
    public INDArray addRowVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(1, Arithmetic.ADD, this, vector);
        return result != null ? result : super.addRowVector(vector);
    }

    @Override
    public INDArray addColumnVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(0, Arithmetic.ADD, this, vector);
        return result != null ? result : super.addColumnVector(vector);
    }

    @Override
    public INDArray subRowVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(1, Arithmetic.SUBTRACT, this, vector);
        return result != null ? result : super.subRowVector(vector);
    }

    @Override
    public INDArray subColumnVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(0, Arithmetic.SUBTRACT, this, vector);
        return result != null ? result : super.subColumnVector(vector);
    }

    @Override
    public INDArray mulRowVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(1, Arithmetic.MULTIPLY, this, vector);
        return result != null ? result : super.mulRowVector(vector);
    }

    @Override
    public INDArray mulColumnVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(0, Arithmetic.MULTIPLY, this, vector);
        return result != null ? result : super.mulColumnVector(vector);
    }

    @Override
    public INDArray divRowVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(1, Arithmetic.DIVIDE, this, vector);
        return result != null ? result : super.divRowVector(vector);
    }

    @Override
    public INDArray divColumnVector(INDArray vector) {
        INDArray result = Shortcuts.combineAlong(0, Arithmetic.DIVIDE, this, vector);
        return result != null ? result : super.divColumnVector(vector);
    }

    @Override
    protected INDArray doRowWise(INDArray row, char operation) {
        return Shortcuts.combineAlong(1, operation, this, row) ? this : super.doRowWise(row, operation);
    }

    @Override
    protected INDArray doColumnWise(INDArray column, char operation) {
        return Shortcuts.combineAlong(0, operation, this, column) ? this : super.doColumnWise(column, operation);
    }

    @Override
    public INDArray mmul(INDArray other, char order) {
        INDArray result = Shortcuts.multiplyMatrices(this, other, order);
        return result != null ? result : super.mmul(other, order);
    }

    @Override
    public INDArray mmuli(INDArray other, INDArray result) {
        return Shortcuts.multiplyMatrices(this, other, result) ? result : super.mmuli(other, result);
    }

    // Serialization

    @Override
    public int toFlatArray(FlatBufferBuilder builder) {
        return FlatArrays.write(this, builder);
    }

    @Override
    protected int stringBuffer(FlatBufferBuilder builder, DataBuffer strings) {
        return FlatArray.createBufferVector(builder, strings.asBytes());
    }

    /** The proxy keeps streams free of backend classes. It stores no strides, so a permuted array is copied first. */
    private Object writeReplace() {
        boolean dense = !isPlain() || Strides.isDense(jvmShapeInfo, ordering());
        return new BaseNDArrayProxy(dense ? this : dup(ordering()));
    }

    private static MemoryWorkspace currentWorkspace() {
        return Nd4j.getMemoryManager().getCurrentWorkspace();
    }
}
