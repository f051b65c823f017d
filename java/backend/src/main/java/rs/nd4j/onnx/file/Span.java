package rs.nd4j.onnx.file;

import java.nio.charset.StandardCharsets;

/** A range of bytes, which is read from front to back in Protocol Buffers' encodings. */
final class Span {
    private static final int LONGEST_TEXT = 1 << 20;

    private final Bytes bytes;
    private final long end;
    private long position;

    Span(Bytes bytes, long start, long end) {
        this.bytes = bytes;
        this.end = end;
        position = start;
    }

    long position() {
        return position;
    }

    long remaining() {
        return end - position;
    }

    long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = bytes.at(skip(1));
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw damaged("a number has more than 64 bits");
    }

    long fixed(int width) {
        long start = skip(width);
        long value = 0;
        for (int i = 0; i < width; i++) {
            value |= (bytes.at(start + i) & 0xFFL) << Byte.SIZE * i;
        }
        return value;
    }

    void read(byte[] target, int count) {
        bytes.read(skip(count), target, count);
    }

    String text() {
        Refusal.unless(remaining() <= LONGEST_TEXT, "a name has %d bytes, and at most 1 MiB is allowed", remaining());
        byte[] text = new byte[(int) remaining()];
        read(text, text.length);
        return new String(text, StandardCharsets.UTF_8);
    }

    /** Returns the position before. */
    long skip(long count) {
        if (count < 0 || count > remaining()) {
            throw damaged("a field needs " + Long.toUnsignedString(count) + " bytes, and " + remaining() + " are left");
        }
        position += count;
        return position - count;
    }

    Refusal damaged(String symptom) {
        return new Refusal("it is cut short, damaged or no ONNX model: at byte %d, %s", position, symptom);
    }
}
