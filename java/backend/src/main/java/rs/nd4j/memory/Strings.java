package rs.nd4j.memory;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import rs.nd4j.ffi.RawMemory;

/** The layout of n strings in memory: n + 1 byte offsets of 64 bits, then the text in UTF-8. */
final class Strings {
    private Strings() {}

    /** Memory for this many empty strings. */
    static Region blank(long count) {
        return Region.allocate(headerBytes(count), true).holdingStrings(count);
    }

    static Region encode(Collection<String> strings) {
        List<byte[]> texts = new ArrayList<>(strings.size());
        long textBytes = 0;
        for (String string : strings) {
            if (string == null) {
                throw new IllegalArgumentException("String " + texts.size() + " of an array is null");
            }
            byte[] text = string.getBytes(StandardCharsets.UTF_8);
            texts.add(text);
            textBytes += text.length;
        }
        long header = headerBytes(texts.size());
        Region region = Region.allocate(header + textBytes, false).holdingStrings(texts.size());
        long offsetAddress = region.address();
        long end = 0;
        RawMemory.putLong(offsetAddress, 0);
        for (byte[] text : texts) {
            RawMemory.copyFromArray(text, region.address() + header + end, text.length);
            end += text.length;
            offsetAddress += Long.BYTES;
            RawMemory.putLong(offsetAddress, end);
        }
        return region;
    }

    /** Copies strings that are laid out already, starting at the buffer's position. Bytes may follow them. */
    static Region copyOf(ByteBuffer encoded, long count) {
        ByteBuffer source = encoded.slice().order(ByteOrder.nativeOrder());
        long header = headerBytes(count);
        long textBytes = header <= source.limit() ? source.getLong((int) header - Long.BYTES) : -1;
        if (textBytes < 0 || textBytes > source.limit() - header) {
            throw new IllegalArgumentException(source.limit() + " bytes do not hold " + count + " strings");
        }
        byte[] content = new byte[(int) (header + textBytes)];
        source.get(content);
        Region region = Region.allocate(content.length, false).holdingStrings(count);
        RawMemory.copyFromArray(content, region.address(), content.length);
        return region;
    }

    /**
     * Copies the strings of a saved graph. Older releases of ND4J put the count before the offsets, and wrote both
     * big-endian. Today's layout cannot be mistaken for that, as it starts with the offset 0.
     */
    static Region copyOfSaved(byte[] saved, long count) {
        ByteBuffer source = ByteBuffer.wrap(saved);
        if (count == 0 || saved.length < Long.BYTES + headerBytes(count) || source.getLong(0) != count) {
            return copyOf(source, count);
        }
        ByteBuffer converted = ByteBuffer.allocate(saved.length - Long.BYTES).order(ByteOrder.nativeOrder());
        source.position(Long.BYTES);
        for (long i = 0; i <= count; i++) {
            converted.putLong(source.getLong());
        }
        return copyOf(converted.put(source).flip(), count);
    }

    /** Trusts no offset, as users can write to the memory through a pointer. */
    static String decode(Region region, long index) {
        if (index < 0 || index >= region.strings()) {
            throw new IllegalArgumentException(
                    "Cannot get string " + index + " from a buffer of " + region.strings() + " strings");
        }
        long header = headerBytes(region.strings());
        long start = RawMemory.getLong(region.address() + index * Long.BYTES);
        long end = RawMemory.getLong(region.address() + (index + 1) * Long.BYTES);
        if (start < 0 || end < start || end > region.bytes() - header) {
            throw new IllegalStateException("The offsets of string " + index + " lie outside its buffer");
        }
        byte[] text = new byte[Math.toIntExact(end - start)];
        RawMemory.copyToArray(region.address() + header + start, text, text.length);
        Reference.reachabilityFence(region);
        return new String(text, StandardCharsets.UTF_8);
    }

    private static long headerBytes(long count) {
        return RustBuffer.byteCount(count, Long.BYTES) + Long.BYTES;
    }
}
