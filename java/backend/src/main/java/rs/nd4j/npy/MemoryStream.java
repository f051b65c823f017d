package rs.nd4j.npy;

import java.io.InputStream;
import java.util.Objects;
import org.bytedeco.javacpp.BytePointer;

/** A range of native memory as a stream. Unlike a direct buffer, it can be longer than 2 GiB. */
final class MemoryStream extends InputStream {
    private final BytePointer memory;
    private final long end;
    private long position;

    MemoryStream(BytePointer memory, long start, long end) {
        this.memory = memory;
        this.position = start;
        this.end = end;
    }

    @Override
    public int read() {
        return position < end ? Byte.toUnsignedInt(memory.position(position++).get()) : -1;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        int count = (int) Math.min(length, end - position);
        if (count == 0) {
            return length == 0 ? 0 : -1;
        }
        memory.position(position).get(bytes, offset, count);
        position += count;
        return count;
    }
}
