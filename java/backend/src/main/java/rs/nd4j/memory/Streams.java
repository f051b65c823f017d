package rs.nd4j.memory;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataType;

/** A buffer's content as ND4J stores it: big-endian elements, or each string as a byte count and UTF-8. */
final class Streams {
    private static final int BATCH_BYTES = 1 << 16;

    private Streams() {}

    static void write(RustBuffer buffer, DataOutputStream out) throws IOException {
        long count = buffer.elementCount();
        out.writeUTF(buffer.allocationMode().name());
        out.writeLong(count);
        out.writeUTF(buffer.dataType().name());
        if (buffer.dataType() == DataType.UTF8) {
            for (long i = 0; i < count; i++) {
                byte[] text = buffer.getString(i).getBytes(StandardCharsets.UTF_8);
                out.writeInt(text.length);
                out.write(text);
            }
            return;
        }
        int width = buffer.getElementSize();
        byte[] batch = new byte[(int) Math.min(BATCH_BYTES, count * width)];
        for (long done = 0; done < count; done += BATCH_BYTES / width) {
            int elements = (int) Math.min(BATCH_BYTES / width, count - done);
            buffer.copyOut(done, batch, elements);
            swapWithBigEndian(batch, width);
            out.write(batch, 0, elements * width);
        }
    }

    /** Fills the buffer, and reads no further. */
    static void readElements(RustBuffer buffer, DataInputStream in) throws IOException {
        long count = buffer.length();
        int width = buffer.getElementSize();
        byte[] batch = new byte[(int) Math.min(BATCH_BYTES, count * width)];
        for (long done = 0; done < count; done += BATCH_BYTES / width) {
            int elements = (int) Math.min(BATCH_BYTES / width, count - done);
            in.readFully(batch, 0, elements * width);
            swapWithBigEndian(batch, width);
            buffer.copyIn(batch, done, elements);
        }
    }

    static List<String> readStrings(DataInputStream in, long count) throws IOException {
        List<String> strings = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            int bytes = in.readInt();
            byte[] text = in.readNBytes(Math.max(bytes, 0));
            if (text.length != bytes) {
                throw new EOFException("String " + i + " should have " + bytes + " bytes, but has " + text.length);
            }
            strings.add(new String(text, StandardCharsets.UTF_8));
        }
        return strings;
    }

    /** Converts elements from this machine's byte order to big-endian, or back. */
    static void swapWithBigEndian(byte[] elements, int width) {
        if (width == 1 || ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN) {
            return;
        }
        for (int start = 0; start < elements.length; start += width) {
            for (int low = start, high = start + width - 1; low < high; low++, high--) {
                byte swapped = elements[low];
                elements[low] = elements[high];
                elements[high] = swapped;
            }
        }
    }
}
