package rs.nd4j.memory;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import rs.nd4j.compat.Callers;
import rs.nd4j.ffi.Natives;

/**
 * A buffer of any type. A root holds its memory; a view holds the root, and counts its offset from the root's start.
 *
 * <p>The length of a UTF8 root is in bytes, as on nd4j-native. The offset and length of a UTF8 view count strings.
 */
public final class RustBuffer extends ElementBuffer {
    /** Up to this many elements, a dense copy is quicker without leaving Java. */
    public static final int SHORT_COPY = 2048;

    private static final long serialVersionUID = 1;

    /** Constants outlive most arrays, and would pin the chunks that they shared with them. */
    private static final Chunks CONSTANTS = new Chunks();

    /** Null in a root. */
    private transient RustBuffer root;

    /** Null in a view, and once closed. */
    private transient Region region;

    private transient boolean viewed;
    private transient Reclaimer.Claim list;

    /** Whether the workspace was open at the allocation. ND4J can also allocate in one that is not. */
    private transient boolean madeInScope;

    private RustBuffer(DataType type, Region region) {
        allocationMode = AllocationMode.MIXED_DATA_TYPES;
        become(type, region);
    }

    private RustBuffer(RustBuffer root, long offset, long length) {
        this.root = root;
        this.offset = offset;
        this.length = length;
        allocationMode = AllocationMode.MIXED_DATA_TYPES;
        type = root.type;
        elementSize = root.elementSize;
        underlyingLength = root.underlyingLength;
        originalOffset = offset;
        originalBuffer = root;
        wrappedDataBuffer = root;
    }

    /**
     * A buffer in the workspace, if that is not null. Unless it is zeroed, the caller must write every element. Strings
     * start empty, and never live in a workspace.
     */
    public static RustBuffer allocate(DataType type, long length, boolean zeroed, MemoryWorkspace workspace) {
        if (type == DataType.UTF8) {
            return new RustBuffer(type, Strings.blank(length));
        }
        long bytes = byteCount(length, widthOf(type));
        if (bytes == 0 || !(workspace instanceof RustWorkspace)) {
            return new RustBuffer(type, Region.allocate(bytes, zeroed));
        }
        RustBuffer buffer = new RustBuffer(type, ((RustWorkspace) workspace).take(bytes, type, zeroed));
        buffer.attach(workspace);
        return buffer;
    }

    /** What ND4J calls an uninitialised buffer. As on nd4j-native, it holds zeros unless it is in a workspace. */
    public static RustBuffer unspecified(DataType type, long length, MemoryWorkspace workspace) {
        return allocate(type, length, !(workspace instanceof RustWorkspace), workspace);
    }

    public static RustBuffer ofStrings(Collection<String> strings) {
        return new RustBuffer(DataType.UTF8, Strings.encode(strings));
    }

    /** A LONG buffer that cannot be closed. */
    public static RustBuffer constant(long[] values) {
        long bytes = byteCount(values.length, Long.BYTES);
        Region shared;
        synchronized (CONSTANTS) {
            shared = bytes > 0 && bytes <= Chunks.LARGEST ? CONSTANTS.take(bytes) : null;
        }
        RustBuffer buffer = new RustBuffer(DataType.INT64, shared != null ? shared : Region.allocate(bytes, false));
        buffer.setData(values);
        buffer.constant = true;
        return buffer;
    }

    static RustBuffer over(DataType type, Region region) {
        return new RustBuffer(type, region);
    }

    /** Refuses buffers of other classes, such as compressed ones. */
    public static RustBuffer cast(DataBuffer buffer) {
        if (buffer instanceof RustBuffer) {
            return (RustBuffer) buffer;
        }
        throw new IllegalArgumentException("Expected an uncompressed buffer of nd4j-rust, got "
                + (buffer == null ? null : buffer.getClass().getName()));
    }

    static long byteCount(long length, int width) {
        if (length < 0) {
            throw new IllegalArgumentException("A buffer's length must be >= 0, got " + length);
        }
        // Halved, so that padding and headers cannot overflow either.
        if (length > Long.MAX_VALUE / 2 / Long.BYTES) {
            throw new OutOfMemoryError("Cannot allocate " + length + " elements of " + width + " bytes");
        }
        return length * width;
    }

    static int widthOf(DataType type) {
        int width = type == DataType.UTF8 ? 1 : type.width();
        if (width < 0) {
            throw new IllegalStateException("Cannot create a buffer of type " + type);
        }
        return width;
    }

    /** A view of some elements. The offset counts from the root's start, even if this is a view. */
    public RustBuffer view(long offset, long length) {
        if (wasClosed()) {
            throw new IllegalArgumentException("Cannot make a view of a closed buffer");
        }
        if (offset < 0 || length < 0) {
            throw new IllegalArgumentException(
                    "A view's offset and length must be >= 0, got " + offset + " and " + length);
        }
        markViewed();
        return new RustBuffer(root(), offset, length);
    }

    /** Records that a second array uses this buffer. */
    public void markViewed() {
        root().viewed = true;
    }

    /** 2 once the memory has had a view, which tells SameDiff not to recycle it, and 1 until then. */
    public int useCount() {
        return root().viewed ? 2 : 1;
    }

    /** The root's memory, which is valid while the result is reachable, even if another thread closes this buffer. */
    public Region region() {
        Region memory = root().region;
        if (memory == null) {
            throw new IllegalStateException("You can't use DataBuffer once it was released");
        }
        if (!memory.enter()) {
            throw root().attached
                    ? new ND4JIllegalStateException("The array outlived workspace ["
                            + getParentWorkspace().getId() + "], which has released its memory")
                    : new IllegalStateException("You can't use DataBuffer once it was released");
        }
        return memory;
    }

    /**
     * Spares a new buffer its zeroing, if the caller is about to overwrite this many elements from its start and they
     * are all that its memory holds. Access whatever is to be read first, and end a claim in a {@code finally} block.
     *
     * @return null if there is nothing to spare
     */
    @Override
    public PendingZeros claim(long elements) {
        Region memory = root().region;
        PendingZeros zeros = memory == null ? null : memory.pendingZeros();
        return zeros != null && offset == 0 && type != DataType.UTF8 && zeros.claim(elements * elementSize)
                ? zeros
                : null;
    }

    /** Whether {@link #claim} might succeed. */
    public boolean awaitsZeros() {
        Region memory = root().region;
        return memory != null && memory.pendingZeros() != null;
    }

    @Override
    Region accessibleRegion() {
        RustBuffer owner = root();
        if (owner.attached) {
            ((RustWorkspace) owner.parentWorkspace).checkAccess(owner.workspaceGenerationId, owner.madeInScope);
        }
        return region();
    }

    /** The length, but in strings for UTF8. */
    public long elementCount() {
        return type == DataType.UTF8 && root == null ? region().strings() : length;
    }

    public String getString(long index) {
        requireStrings();
        return Strings.decode(region(), index < 0 ? index : offset + index);
    }

    /** Replaces every string of the root with those that are laid out from the position of {@code encoded}. */
    public void replaceStrings(ByteBuffer encoded) {
        requireStrings();
        root().become(DataType.UTF8, Strings.copyOf(encoded, region().strings()));
    }

    /** Takes over a reference to a tensor list, and gives it back when this buffer is closed or collected. */
    public void adoptList(long reference) {
        RustBuffer owner = root();
        owner.releaseList();
        owner.list = Reclaimer.register(owner, () -> Natives.releaseList(reference));
        NativeMemory.noteGrowth(0);
    }

    /** Copies the first elements of a buffer of the same width. The two may overlap. */
    public void copyFrom(RustBuffer source, long count) {
        Region from = source.accessibleRegion();
        PendingZeros claim = claim(count);
        boolean copied = false;
        try {
            Region to = region();
            Stores.copy(to, addressOf(to, 0, count), source.addressOf(from, 0, count), type, count);
            copied = true;
            Reference.reachabilityFence(from);
        } finally {
            if (claim != null) {
                claim.endClaim(copied);
            }
        }
    }

    @Override
    public void assign(DataBuffer data) {
        if (type != DataType.UTF8) {
            super.assign(data);
        } else if (root == null && cast(data).elementCount() == elementCount()) {
            become(type, Strings.encode(cast(data).strings()));
        } else {
            throw new IllegalArgumentException("Strings can only be assigned to a whole buffer of as many strings");
        }
    }

    @Override
    public DataBuffer dup() {
        if (type == DataType.UTF8) {
            return ofStrings(strings());
        }
        RustBuffer copy = allocate(type, length, false, null);
        copy.copyFrom(this, length);
        return copy;
    }

    /** Keeps the content and zeroes the new elements. A view makes its root grow if need be. */
    @Override
    public DataBuffer reallocate(long newLength) {
        if (type == DataType.UTF8) {
            throw new UnsupportedOperationException("A buffer of strings cannot be reallocated");
        }
        byteCount(newLength, elementSize);
        if (root != null) {
            if (offset + newLength > root.length) {
                root.reallocate(offset + newLength);
            }
            length = newLength;
            underlyingLength = root.underlyingLength;
            return this;
        }
        RustBuffer moved = allocate(type, newLength, newLength > length, parentWorkspace);
        moved.copyFrom(this, Math.min(length, newLength));
        become(type, moved.region);
        attach(moved.parentWorkspace);
        return this;
    }

    @Override
    public void write(DataOutputStream out) throws IOException {
        Streams.write(this, out);
    }

    @Override
    public void read(DataInputStream in, AllocationMode savedMode, long savedLength, DataType savedType) {
        try {
            if (savedType == DataType.UTF8) {
                startOver(savedType, Strings.encode(Streams.readStrings(in, savedLength)));
                return;
            }
            // Java's deserialization leaves a buffer with neither root nor memory.
            if (savedType != type || savedLength != length || root == null && region == null) {
                startOver(savedType, Region.allocate(byteCount(savedLength, widthOf(savedType)), true));
            }
            Streams.readElements(this, in);
        } catch (IOException failure) {
            throw new UncheckedIOException("Cannot read " + savedLength + " elements of type " + savedType, failure);
        }
    }

    /** The root's start, as on nd4j-native. */
    @Override
    public Pointer pointer() {
        Region memory = exposedRegion();
        return Pointers.typed(type, memory, memory.address(), memory.bytes() / elementSize);
    }

    /** This buffer's first element. */
    @Override
    public Pointer addressPointer() {
        if (type == DataType.UTF8) {
            return pointer();
        }
        Region memory = exposedRegion();
        long available = Math.min(length, memory.bytes() / elementSize - offset);
        return Pointers.typed(type, memory, addressOf(memory, 0, 0), available);
    }

    @Override
    public Indexer indexer() {
        return Pointers.indexer(type, offset == 0 ? pointer() : addressPointer());
    }

    @Override
    public long address() {
        return exposedRegion().address();
    }

    @Override
    protected ByteBuffer wrappedBuffer() {
        Region memory = exposedRegion();
        if (memory.bytes() == 0) {
            return ByteBuffer.allocateDirect(0);
        }
        if (memory.bytes() > Integer.MAX_VALUE) {
            throw new IllegalStateException("A ByteBuffer cannot span " + memory.bytes() + " bytes");
        }
        ByteBuffer bytes = Pointers.typed(DataType.INT8, memory, memory.address(), memory.bytes())
                .asByteBuffer();
        Reclaimer.keepAlive(memory, bytes);
        return bytes;
    }

    @Override
    public long capacity() {
        return region().bytes() / elementSize;
    }

    @Override
    public boolean sameUnderlyingData(DataBuffer other) {
        return other instanceof RustBuffer && ((RustBuffer) other).root() == root();
    }

    @Override
    public boolean isAttached() {
        return root().attached;
    }

    @Override
    public boolean isInScope() {
        return !root().attached || getParentWorkspace().isScopeActive();
    }

    @Override
    public MemoryWorkspace getParentWorkspace() {
        return root().parentWorkspace;
    }

    @Override
    public long getGenerationId() {
        return root().workspaceGenerationId;
    }

    /** SameDiff closes an op's result once its readers have run, even if one of them gave a view of it. */
    @Override
    public boolean closeable() {
        return super.closeable()
                && !(root().viewed
                        && Callers.include(
                                "org.nd4j.autodiff.samediff.internal.memory.ArrayCacheMemoryMgr", "release"));
    }

    @Override
    public boolean wasClosed() {
        return root().released;
    }

    @Override
    protected void release() {
        Region memory = region;
        released = true;
        region = null;
        releaseList();
        if (memory != null) {
            memory.retire();
        }
    }

    @Override
    public boolean equals(Object other) {
        if (!(other instanceof DataBuffer)) {
            return false;
        }
        if (type != DataType.UTF8 && ((DataBuffer) other).dataType() != DataType.UTF8) {
            return sameNumbers((DataBuffer) other);
        }
        return type == ((DataBuffer) other).dataType()
                && strings().equals(cast((DataBuffer) other).strings());
    }

    @Override
    public int hashCode() {
        return Long.hashCode(elementCount());
    }

    @Override
    public String toString() {
        return type == DataType.UTF8 ? strings().toString() : super.toString();
    }

    private RustBuffer root() {
        return root == null ? this : root;
    }

    private Region exposedRegion() {
        return accessibleRegion().expose();
    }

    private void become(DataType newType, Region memory) {
        if (region != null) {
            region.dropPackings();
        }
        type = newType;
        elementSize = (byte) widthOf(newType);
        region = memory;
        length = memory.bytes() >> Integer.numberOfTrailingZeros(elementSize);
        underlyingLength = length;
    }

    /** Turns this into a root outside any workspace. */
    private void startOver(DataType newType, Region memory) {
        root = null;
        originalBuffer = null;
        wrappedDataBuffer = null;
        offset = 0;
        originalOffset = 0;
        released = false;
        attach(null);
        become(newType, memory);
    }

    private void attach(MemoryWorkspace workspace) {
        parentWorkspace = workspace;
        attached = workspace != null;
        workspaceGenerationId = attached ? workspace.getGenerationId() : 0;
        madeInScope = attached && workspace.isScopeActive();
    }

    private void releaseList() {
        Reclaimer.Claim held = list;
        list = null;
        if (held != null) {
            held.release();
        }
    }

    private List<String> strings() {
        List<String> strings = new ArrayList<>();
        for (long i = 0; i < elementCount(); i++) {
            strings.add(getString(i));
        }
        return strings;
    }

    private void requireStrings() {
        if (type != DataType.UTF8) {
            throw new UnsupportedOperationException("A buffer of type " + type + " does not hold strings");
        }
    }
}
