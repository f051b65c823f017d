package rs.nd4j.memory;

import java.lang.ref.Reference;

/**
 * The memory behind a buffer and its views. Whoever uses the address keeps this object reachable meanwhile, and whoever
 * writes there calls {@link #endWrite} afterwards.
 */
public final class Region {
    /** The memory of a buffer without elements. */
    public static final Region NONE = new Region(null, null, 0, 0, 0);

    /** Stands for the version of memory whose address has been handed out. It is never used. */
    private static final Version EXPOSED = new Version();

    /** Null if nothing but the collector ever frees the memory. */
    private final Block block;

    /** Keeps a chunk, a workspace's block or a user's pointer alive. Null if the memory is this region's alone. */
    private final Object owner;

    private final long address;
    private final long bytes;
    private final long strings;

    /** Null until an op that keeps packings reads the memory. Set under this object's lock. */
    private volatile Version version;

    private int writes;
    private boolean exposed;

    private Region(Block block, Object owner, long address, long bytes, long strings) {
        this.block = block;
        this.owner = owner;
        this.address = address;
        this.bytes = bytes;
        this.strings = strings;
    }

    static Region allocate(long bytes, boolean zeroed) {
        if (bytes == 0) {
            return NONE;
        }
        Region small = bytes <= Chunks.LARGEST ? Chunks.ofThisThread().take(bytes) : null;
        if (small != null) {
            return small;
        }
        Block block = zeroed ? Block.zeroedOnDemand(bytes) : Block.allocate(bytes, false);
        return new Region(block, null, block.address, bytes, 0);
    }

    /** Part or all of a workspace's block, which may be retired. */
    static Region within(Block block, long address, long bytes) {
        return new Region(block, block, address, bytes, 0);
    }

    /** Memory that stays valid while the owner is reachable. */
    static Region keptBy(Object owner, long address, long bytes) {
        return new Region(null, owner, address, bytes, 0);
    }

    Region holdingStrings(long count) {
        return new Region(block, owner, address, bytes, count);
    }

    public long address() {
        return address;
    }

    public long bytes() {
        return bytes;
    }

    /** How many strings the memory holds; 0 for other types. */
    public long strings() {
        return strings;
    }

    /** Null if the memory can change without {@link #endWrite}. */
    public Version version() {
        if (!isExclusive()) {
            return null;
        }
        Version current = version;
        if (current == null) {
            current = startVersions();
        }
        return current == EXPOSED ? null : current;
    }

    /** Follows every write, even one that failed halfway. The memory stays valid until this call. */
    public void endWrite() {
        writes++;
        dropPackings();
        Reference.reachabilityFence(this);
    }

    /** Counts the calls of {@link #endWrite}, as one thread sees them. */
    public int writes() {
        return writes;
    }

    /** Whether the memory surely holds what it did at that count of {@link #writes}. */
    public boolean isUnchangedSince(int count) {
        return writes == count && !exposed;
    }

    /** Whether Rust may hold packings of the memory. */
    public boolean mayBePacked() {
        Version current = version;
        return current != null && current.isNumbered();
    }

    void dropPackings() {
        Version current = version;
        if (current != null) {
            current.invalidate();
        }
    }

    /** See {@link Block#enter}. */
    boolean enter() {
        return block == null || block.enter();
    }

    /** See {@link Block#pendingZeros}. */
    PendingZeros pendingZeros() {
        return block == null ? null : block.pendingZeros();
    }

    /** Precedes handing out the address, through which the memory may then be read or written at any time. */
    Region expose() {
        exposed = true;
        if (isExclusive() && version != EXPOSED) {
            endVersions();
        }
        if (block != null) {
            block.share();
        }
        return this;
    }

    /** See {@link Block#retire}. Only for a region that has its block to itself. */
    void retire() {
        dropPackings();
        if (block != null) {
            block.retire();
        }
    }

    private boolean isExclusive() {
        return block != null && owner == null;
    }

    private synchronized Version startVersions() {
        if (version == null) {
            version = new Version();
        }
        return version;
    }

    private synchronized void endVersions() {
        dropPackings();
        version = EXPOSED;
    }
}
