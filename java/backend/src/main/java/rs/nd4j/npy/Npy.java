package rs.nd4j.npy;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.memory.RustBuffer;

/** Reads and writes NumPy's .npy format. Nothing is allocated for an array until the input is known to hold it. */
public final class Npy {
    /** A multiple of every element's size, so that no element is split between chunks. */
    private static final int CHUNK_BYTES = 1 << 18;

    private Npy() {}

    /** Reads a file. */
    public static INDArray read(File file) {
        try (InputStream in = Files.newInputStream(file.toPath())) {
            return read(in, file.length());
        } catch (MalformedNpyException e) {
            throw MalformedNpyException.refusal(file.toString(), e);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + file, e);
        }
    }

    /** Reads the memory between a pointer's position and its limit. A bare address, which has no limit, is refused. */
    public static INDArray read(Pointer pointer) {
        long start = pointer.position() * pointer.sizeof();
        long end = Math.max(pointer.limit() * pointer.sizeof(), start);
        try (InputStream in = new MemoryStream(new BytePointer(pointer), start, end)) {
            return read(in, end - start);
        } catch (IOException e) {
            throw MalformedNpyException.refusal("an array from " + (end - start) + " bytes of memory", e);
        } finally {
            Reference.reachabilityFence(pointer);
        }
    }

    /** Reads a stream that is at most {@code size} bytes long. */
    static INDArray read(InputStream in, long size) throws IOException {
        Header header = Header.read(in, size);
        INDArray array = Nd4j.createUninitialized(header.type, header.shape, header.order);
        long total = header.dataBytes();
        if (total == 0) {
            return array;
        }
        RustBuffer target = RustBuffer.cast(array.data());
        byte[] chunk = new byte[(int) Math.min(total, CHUNK_BYTES)];
        for (long done = 0; done < total; done += chunk.length) {
            int length = (int) Math.min(total - done, chunk.length);
            if (in.readNBytes(chunk, 0, length) < length) {
                throw new MalformedNpyException("it is truncated: its header promises " + total + " bytes of data");
            }
            if (header.byteOrder != ByteOrder.nativeOrder()) {
                reverseEach(chunk, header.type.width());
            }
            target.putRawBytes(done / header.type.width(), chunk, length);
        }
        return array;
    }

    private static void reverseEach(byte[] bytes, int width) {
        ByteBuffer big = ByteBuffer.wrap(bytes).order(ByteOrder.BIG_ENDIAN);
        ByteBuffer little = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        if (width == Short.BYTES) {
            little.asShortBuffer().put(big.asShortBuffer());
        } else if (width == Integer.BYTES) {
            little.asIntBuffer().put(big.asIntBuffer());
        } else if (width == Long.BYTES) {
            little.asLongBuffer().put(big.asLongBuffer());
        }
    }

    /** The bytes of a .npy file, in memory whose capacity is their number. */
    public static Pointer write(INDArray array) {
        Nd4j.getCompressor().autoDecompress(array);
        long[] shape = array.isEmpty() && array.rank() == 0 ? new long[] {0} : array.shape();
        char order = array.rank() > 1 ? array.ordering() : 'c';
        Header header = new Header(array.dataType(), ByteOrder.nativeOrder(), order, shape);
        byte[] prefix = header.toBytes();
        BytePointer file = new BytePointer(prefix.length + header.dataBytes()).put(prefix, 0, prefix.length);
        if (!array.isEmpty()) {
            // The header's padding aligns the elements, so the copy kernel can gather any view straight into place.
            long skipped = prefix.length / header.type.width();
            DataBuffer memory = Nd4j.createBuffer(file, skipped + array.length(), header.type);
            Nd4j.create(memory, shape, Nd4j.getStrides(shape, order), skipped, order)
                    .assign(array);
        }
        return file;
    }
}
