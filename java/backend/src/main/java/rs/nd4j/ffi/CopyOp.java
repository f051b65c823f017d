package rs.nd4j.ffi;

/** Copies a buffer's elements as an op, so that the copy runs on all threads and shows in profiles. */
public final class CopyOp {
    private static final NativeOp COPY = Registry.internal("copy_buffer");

    private CopyOp() {}

    /**
     * The caller has checked both ranges, and keeps their memory valid.
     *
     * @return false if nothing was copied, because a range is not aligned for its type, or the two overlap and there is
     *     no memory to go through
     */
    public static boolean run(long from, long to, int type, int width, long count) {
        long[] vector = {1, count, 1};
        Frame frame = Frame.begin();
        frame.addArray(Frame.INPUT, from, count * width, 0, 0, type, 1, vector);
        frame.addArray(Frame.OUTPUT, to, count * width, 0, 0, type, 1, vector);
        return frame.run(COPY) == Frame.OK;
    }
}
