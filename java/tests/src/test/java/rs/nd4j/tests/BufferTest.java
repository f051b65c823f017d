package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rs.nd4j.tests.Expect.assertClose;
import static rs.nd4j.tests.Expect.assertRefused;
import static rs.nd4j.tests.Expect.sequence;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Buffers: element access in every type, views, pointers and storage. */
class BufferTest {
    /** A double cannot hold this. */
    private static final long ODD = (1L << 60) + 1;

    static Stream<DataType> types() {
        return Stream.of(DataType.values()).filter(type -> type.isNumerical() || type == DataType.BOOL);
    }

    @ParameterizedTest
    @MethodSource("types")
    void startsZeroedAndKeepsWhatIsPut(DataType type) {
        double value = type == DataType.BOOL ? 1 : 100;
        DataBuffer buffer = Nd4j.createBuffer(type, 4, true);
        buffer.put(1, value);
        buffer.put(2, (long) value);
        assertArrayEquals(new double[] {0, value, value, 0}, buffer.asDouble());
        assertArrayEquals(
                new int[] {0, (int) value, (int) value, 0}, buffer.dup().asInt());
        assertEquals(value, buffer.indexer().getDouble(2));
    }

    @ParameterizedTest
    @MethodSource("types")
    void survivesStreamsAndJavaSerialization(DataType type) throws Exception {
        INDArray array = Nd4j.create(new double[] {1, 0, 0, 1, 1, 1}, new long[] {2, 3}, type);
        assertClose(array, Nd4j.fromByteArray(Nd4j.toByteArray(array)));
        assertClose(array, serialized(array));
        assertEquals(array.getRow(1).data(), serialized(array.getRow(1).data()));
    }

    @Test
    void readsUnsignedValuesAsUnsigned() {
        assertEquals(255, Nd4j.createTypedBuffer(new int[] {-1}, DataType.UINT8).getDouble(0));
        assertEquals(
                65_535, Nd4j.createTypedBuffer(new int[] {-1}, DataType.UINT16).getInt(0));
        assertEquals(
                0xFFFF_FFFFL,
                Nd4j.createTypedBuffer(new int[] {-1}, DataType.UINT32).getLong(0));
        assertEquals(
                0x1.8p63,
                Nd4j.createTypedBuffer(new double[] {0x1.8p63}, DataType.UINT64).getDouble(0));
    }

    @Test
    void keepsEveryBitOfLongs() {
        DataBuffer source = Nd4j.createBuffer(new long[] {ODD, -ODD});
        DataBuffer target = Nd4j.createBuffer(DataType.INT64, 2, true);
        target.assign(source);
        assertArrayEquals(new long[] {ODD, -ODD}, target.dup().asLong());
        target.assign(ODD - 1, 0);
        assertNotEquals(Nd4j.createBuffer(new long[] {ODD, ODD}), target);
        target.assign(ODD);
        assertEquals(ODD, target.getLong(1));
    }

    @Test
    void refusesIndexesOutsideTheBuffer() {
        DataBuffer buffer = sequence(6).data();
        assertThrows(IndexOutOfBoundsException.class, () -> buffer.getDouble(6));
        assertThrows(IndexOutOfBoundsException.class, () -> buffer.put(-1, 1.0));
        assertThrows(IndexOutOfBoundsException.class, () -> buffer.setData(new float[7]));
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> Nd4j.createBuffer(buffer, 2, 2).getDouble(2));
        assertThrows(
                IndexOutOfBoundsException.class,
                () -> Nd4j.createBuffer(buffer, 4, 9).asFloat());
    }

    @Test
    void viewsCountOffsetsFromTheRoot() {
        DataBuffer root = sequence(8).data();
        DataBuffer view = Nd4j.createBuffer(Nd4j.createBuffer(root, 2, 6), 3, 2);
        assertArrayEquals(new float[] {3, 4}, view.asFloat());
        assertSame(root, view.originalDataBuffer());
        assertEquals(root.address(), view.pointer().address());
        assertEquals(3, ((FloatPointer) view.addressPointer()).get(0));
        assertEquals(4, ((FloatIndexer) view.indexer()).get(1));
        assertEquals(3, view.asNioFloat().get());
    }

    @Test
    void useCountTellsOfViews() {
        INDArray array = Nd4j.create(DataType.FLOAT, 2, 3);
        assertEquals(1, Nd4j.getExecutioner().useCount(array.data()));
        array.transpose();
        assertTrue(Nd4j.getExecutioner().useCount(array.data()) > 1);
    }

    @Test
    void wrapsAPointerWithoutCopying() {
        try (FloatPointer pointer = new FloatPointer(1f, 2f, 3f)) {
            Nd4j.createBuffer(pointer, 3, DataType.FLOAT).put(1, 9.0);
            assertEquals(9, pointer.get(1));
        }
    }

    @Test
    void copiesFromAByteBuffer() {
        ByteBuffer bytes = ByteBuffer.allocate(8).order(ByteOrder.nativeOrder());
        bytes.asShortBuffer().put(new short[] {1, 2, -1, 4});
        assertArrayEquals(
                new int[] {2, 65_535},
                Nd4j.createBuffer(bytes, DataType.UINT16, 2, 1).asInt());
        assertRefused(IllegalArgumentException.class, "8 bytes", () -> Nd4j.createBuffer(bytes, DataType.FLOAT, 3));
    }

    @Test
    void givesBytesBigEndian() {
        assertArrayEquals(
                new byte[] {1, 2, 3, 4},
                Nd4j.createBuffer(new int[] {0x01020304}).asBytes());
    }

    @Test
    void reallocationKeepsTheContent() {
        assertArrayEquals(
                new float[] {0, 1, 2, 0, 0}, sequence(3).data().reallocate(5).asFloat());
        assertArrayEquals(new float[] {0, 1}, sequence(3).data().reallocate(2).asFloat());
    }

    @Test
    void storesArraysOfManyBatches() throws IOException {
        INDArray array = sequence(40_001);
        assertClose(array, Nd4j.fromByteArray(Nd4j.toByteArray(array)));
    }

    @Test
    void refusesATruncatedStream() throws IOException {
        byte[] stored = Nd4j.toByteArray(sequence(10));
        assertRefused(
                UncheckedIOException.class,
                "10 elements",
                () -> Nd4j.fromByteArray(Arrays.copyOf(stored, stored.length - 1)));
    }

    @Test
    void serializationKeepsAPermutedLayout() throws Exception {
        INDArray permuted = sequence(2, 3, 4).permute(1, 0, 2);
        assertClose(permuted, serialized(permuted));
    }

    @SuppressWarnings("unchecked")
    static <T extends Serializable> T serialized(T value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(value);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
}
