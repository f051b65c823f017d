package rs.nd4j.memory;

/** The memory behind a buffer and its views. Whoever uses the address keeps this object reachable meanwhile. */
public final class Region {
    /** The memory of a buffer without elements. */
    public static final Region NONE = new Region(null, null, 0, 0, 0);

    /** Null if nothing but the collector ever frees the memory. */
    private final Block block;

    /** Never read: it keeps a shared chunk or a user's pointer alive. */
    private final Object owner;

    private final long address;
    private final long bytes;
    private final long strings;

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
        return within(block, block.address, bytes);
    }

    /** Part or all of a block that may be retired. */
    static Region within(Block block, long address, long bytes) {
        return new Region(block, null, address, bytes, 0);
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

    /** See {@link Block#enter}. */
    boolean enter() {
        return block == null || block.enter();
    }

    /** See {@link Block#pendingZeros}. */
    PendingZeros pendingZeros() {
        return block == null ? null : block.pendingZeros();
    }

    /** See {@link Block#share}. */
    Region share() {
        if (block != null) {
            block.share();
        }
        return this;
    }

    /** See {@link Block#retire}. Only for a region that has its block to itself. */
    void retire() {
        if (block != null) {
            block.retire();
        }
    }
}
