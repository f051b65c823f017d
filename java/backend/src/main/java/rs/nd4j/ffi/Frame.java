package rs.nd4j.ffi;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * The block of words through which a thread calls ops; see docs/call-frame.md. Nothing that might call another op may
 * run between {@link #begin} and the reading of the reply.
 */
public final class Frame {
    /** The status of a call that succeeded. */
    public static final int OK = 0;
    /** The status of a call that could not get memory. */
    public static final int OUT_OF_MEMORY = 3;

    /** The status of a call that met a bug in the library. */
    public static final int PANICKED = 4;

    // Tags of entries.
    public static final int INPUT = 0;
    public static final int OUTPUT = 1;
    public static final int INTEGER = 2;
    public static final int FLOAT = 3;
    public static final int BOOLEAN = 4;
    public static final int DATA_TYPE = 5;
    public static final int STRING = 6;
    private static final int VERSION = 7;

    // Words of the header.
    private static final int MODE = 0;
    private static final int ENTRIES = 1;
    private static final int RANDOM_ROOT = 2;
    private static final int RANDOM_NODE = 3;
    private static final int REPLY_BLOCK = 4;
    private static final int REPLY_BYTES = 5;
    private static final int LIST = 6;
    private static final int CAPACITY = 7;
    private static final int SPARE = 8;
    private static final int HEADER_WORDS = 9;

    // Modes.
    private static final int RUN = 0;
    private static final int PLAN = 1;
    private static final int RUN_FRESH = 2;

    private static final int ARRAY_HEAD_WORDS = 7;
    private static final int VERSION_WORDS = 3;
    private static final int INITIAL_WORDS = 512;

    private static final ThreadLocal<Frame> CURRENT = ThreadLocal.withInitial(Frame::new);

    /** Owns the words, so they are freed once the thread is gone. */
    private ByteBuffer storage;

    private long address;
    private int capacity;
    private int used;

    /** The entry that points at the spare word, and so has to follow it if the frame moves; 0 if there is none. */
    private int spareEntry;

    /** The last call's reply, if it did not fit in the free words and has not been read yet. */
    private byte[] longReply;

    private Frame() {
        resize(INITIAL_WORDS);
    }

    /** This thread's frame, without entries. */
    public static Frame begin() {
        Frame frame = CURRENT.get();
        frame.used = HEADER_WORDS;
        frame.spareEntry = 0;
        frame.set(LIST, 0);
        frame.setRandom(0, 0);
        return frame;
    }

    public void setRandom(long root, long node) {
        set(RANDOM_ROOT, root);
        set(RANDOM_NODE, node);
    }

    /** Adds an entry of one word. */
    public void add(int tag, long value) {
        int at = reserve(2);
        set(at, tag);
        set(at + 1, value);
    }

    /** Adds entries that are already encoded. */
    public void addWords(long[] words, int count) {
        int at = reserve(count);
        for (int i = 0; i < count; i++) {
            set(at + i, words[i]);
        }
    }

    /**
     * Adds an input or output.
     *
     * @param rank the array's rank, or -1 for an array without a shape
     * @param shapeInfo ND4J's shape information, which has the shape and then the strides from index 1
     */
    public void addArray(
            int tag, long buffer, long bytes, long strings, long offset, int type, int rank, long[] shapeInfo) {
        int layoutWords = 2 * Math.max(rank, 0);
        int at = reserve(ARRAY_HEAD_WORDS + layoutWords);
        set(at, tag);
        set(at + 1, buffer);
        set(at + 2, bytes);
        set(at + 3, strings);
        set(at + 4, offset);
        set(at + 5, type);
        set(at + 6, rank);
        for (int i = 0; i < layoutWords; i++) {
            set(at + ARRAY_HEAD_WORDS + i, shapeInfo[1 + i]);
        }
    }

    /** Names the content of the input that was just added. */
    public void addVersion(long id, long version) {
        int at = reserve(VERSION_WORDS);
        set(at, VERSION);
        set(at + 1, id);
        set(at + 2, version);
    }

    /** Adds a rank-0 input of a 64-bit type, stored in the header. A frame has room for one. */
    public void addScalar(int type, long bits) {
        set(SPARE, bits);
        spareEntry = used;
        addArray(INPUT, 0, Long.BYTES, 0, 0, type, 0, null);
    }

    /** Runs the op and returns its status. */
    public int run(NativeOp op) {
        return call(op, RUN);
    }

    /** As {@link #run}, for outputs that hold nothing yet: an op that would read them finds zeros. */
    public int runFresh(NativeOp op) {
        return call(op, RUN_FRESH);
    }

    /** Asks the op for its outputs' types and shapes, and returns its status. */
    public int plan(NativeOp op) {
        return call(op, PLAN);
    }

    public long randomRoot() {
        return get(RANDOM_ROOT);
    }

    public long randomNode() {
        return get(RANDOM_NODE);
    }

    /** The reference to a tensor list that output 0 now owns, or 0. */
    public long list() {
        return get(LIST);
    }

    /** The last call's reply, which can be taken once. */
    public byte[] reply() {
        byte[] reply = longReply != null ? longReply : copy(address + (long) used * Long.BYTES, get(REPLY_BYTES));
        longReply = null;
        return reply;
    }

    /** The reply to a call that failed. */
    public String message() {
        return new String(reply(), StandardCharsets.UTF_8);
    }

    boolean isPlan() {
        return get(MODE) == PLAN;
    }

    /** Reads back the inputs or the outputs. */
    List<Operand> operands(int tag) {
        List<Operand> operands = new ArrayList<>();
        for (int at = HEADER_WORDS; at < used; at += entryWords(at)) {
            if (get(at) == tag) {
                int rank = rank(at);
                int shape = at + ARRAY_HEAD_WORDS;
                operands.add(new Operand((int) get(at + 5), words(shape, rank), words(shape + rank, rank)));
            }
        }
        return operands;
    }

    private int entryWords(int entry) {
        switch ((int) get(entry)) {
            case INPUT:
            case OUTPUT:
                return ARRAY_HEAD_WORDS + 2 * rank(entry);
            case VERSION:
                return VERSION_WORDS;
            case STRING:
                return 2 + (int) ((get(entry + 1) + Long.BYTES - 1) / Long.BYTES);
            default:
                return 2;
        }
    }

    private int rank(int entry) {
        return (int) Math.max(get(entry + 6), 0);
    }

    private long[] words(int first, int count) {
        long[] words = new long[count];
        for (int i = 0; i < count; i++) {
            words[i] = get(first + i);
        }
        return words;
    }

    private int call(NativeOp op, int mode) {
        set(MODE, mode);
        set(ENTRIES, used - HEADER_WORDS);
        longReply = null;
        if (spareEntry != 0) {
            set(spareEntry + 1, address + SPARE * Long.BYTES);
        }
        OpCall.Observer[] observers = OpCall.observers;
        return observers == null || op.reportsSteps() ? invoke(op) : new OpCall(this, op, observers).proceed();
    }

    /** Calls the op's native. A reply in a block of its own moves to the heap at once, so that nothing can leak it. */
    int invoke(NativeOp op) {
        int status = op.invoke(address);
        long block = get(REPLY_BLOCK);
        if (block != 0) {
            try {
                longReply = copy(block, get(REPLY_BYTES));
            } finally {
                Natives.free(block, get(REPLY_BYTES));
            }
        }
        return status;
    }

    private static byte[] copy(long from, long bytes) {
        byte[] copy = new byte[Math.toIntExact(bytes)];
        RawMemory.copyToArray(from, copy, bytes);
        return copy;
    }

    /** Returns the index of the first of some new words. */
    private int reserve(int words) {
        int first = used;
        if (words > capacity - first) {
            resize(Math.multiplyExact(2, Math.addExact(first, words)));
        }
        used = first + words;
        return first;
    }

    private void resize(int words) {
        ByteBuffer old = storage;
        ByteBuffer larger = ByteBuffer.allocateDirect(Math.multiplyExact(words, Long.BYTES));
        long moved = RawMemory.addressOf(larger);
        RawMemory.copy(address, moved, (long) used * Long.BYTES);
        Reference.reachabilityFence(old);
        storage = larger;
        address = moved;
        capacity = words;
        set(CAPACITY, words);
    }

    private long get(int word) {
        return RawMemory.getLong(address + (long) word * Long.BYTES);
    }

    private void set(int word, long value) {
        RawMemory.putLong(address + (long) word * Long.BYTES, value);
    }
}
