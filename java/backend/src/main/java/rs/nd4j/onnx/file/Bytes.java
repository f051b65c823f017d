package rs.nd4j.onnx.file;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** The content of a file, read on demand, or of an array. A file is not mapped, as its pages would count as memory. */
public final class Bytes {
    private static final int WINDOW = 8192;

    /** Null if the window holds everything. */
    private final FileChannel file;

    private final long size;
    private final byte[] window;
    private long windowStart;
    private int windowLength;

    public Bytes(FileChannel file) throws IOException {
        this.file = file;
        size = file.size();
        window = new byte[WINDOW];
    }

    public Bytes(byte[] content) {
        file = null;
        size = content.length;
        window = content;
        windowLength = content.length;
    }

    long size() {
        return size;
    }

    byte at(long position) {
        if (!isInWindow(position, 1)) {
            windowStart = position;
            windowLength = (int) Math.min(WINDOW, size - position);
            readFile(position, window, windowLength);
        }
        return window[(int) (position - windowStart)];
    }

    void read(long position, byte[] target, int count) {
        if (isInWindow(position, count)) {
            System.arraycopy(window, (int) (position - windowStart), target, 0, count);
        } else {
            readFile(position, target, count);
        }
    }

    private boolean isInWindow(long position, int count) {
        return position >= windowStart && position + count <= windowStart + windowLength;
    }

    private void readFile(long position, byte[] target, int count) {
        ByteBuffer buffer = ByteBuffer.wrap(target, 0, count);
        try {
            while (buffer.hasRemaining()) {
                if (file.read(buffer, position + buffer.position()) < 0) {
                    throw new EOFException("The file became shorter while it was read");
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
