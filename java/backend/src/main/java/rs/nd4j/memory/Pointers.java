package rs.nd4j.memory;

import org.bytedeco.javacpp.BooleanPointer;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.ShortPointer;
import org.bytedeco.javacpp.indexer.Bfloat16Indexer;
import org.bytedeco.javacpp.indexer.BooleanIndexer;
import org.bytedeco.javacpp.indexer.ByteIndexer;
import org.bytedeco.javacpp.indexer.DoubleIndexer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.bytedeco.javacpp.indexer.HalfIndexer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.bytedeco.javacpp.indexer.IntIndexer;
import org.bytedeco.javacpp.indexer.LongIndexer;
import org.bytedeco.javacpp.indexer.ShortIndexer;
import org.bytedeco.javacpp.indexer.UByteIndexer;
import org.bytedeco.javacpp.indexer.UIntIndexer;
import org.bytedeco.javacpp.indexer.UShortIndexer;
import org.nd4j.linalg.api.buffer.DataType;

/** JavaCPP's pointers and indexers over our memory. Each keeps that memory alive. */
@SuppressWarnings("deprecation") // INT32 and its like are aliases, which a case label cannot name.
final class Pointers {
    private Pointers() {}

    /** A pointer of the class that ND4J expects for the type. */
    static Pointer typed(DataType type, Region region, long address, long elements) {
        Pointer span = new Span(address, elements);
        // Each anonymous class is there for its field.
        switch (type) {
            case DOUBLE:
                return new DoublePointer(span) {
                    final Region owner = region;
                };
            case FLOAT:
                return new FloatPointer(span) {
                    final Region owner = region;
                };
            case LONG:
            case UINT64:
                return new LongPointer(span) {
                    final Region owner = region;
                };
            case INT:
            case UINT32:
                return new IntPointer(span) {
                    final Region owner = region;
                };
            case SHORT:
            case UINT16:
            case HALF:
            case BFLOAT16:
                return new ShortPointer(span) {
                    final Region owner = region;
                };
            case BOOL:
                return new BooleanPointer(span) {
                    final Region owner = region;
                };
            default:
                return new BytePointer(span) {
                    final Region owner = region;
                };
        }
    }

    /** Takes a pointer from {@link #typed}. */
    static Indexer indexer(DataType type, Pointer pointer) {
        switch (type) {
            case DOUBLE:
                return DoubleIndexer.create((DoublePointer) pointer);
            case FLOAT:
                return FloatIndexer.create((FloatPointer) pointer);
            case HALF:
                return HalfIndexer.create((ShortPointer) pointer);
            case BFLOAT16:
                return Bfloat16Indexer.create((ShortPointer) pointer);
            case LONG:
            case UINT64:
                return LongIndexer.create((LongPointer) pointer);
            case INT:
                return IntIndexer.create((IntPointer) pointer);
            case UINT32:
                return UIntIndexer.create((IntPointer) pointer);
            case SHORT:
                return ShortIndexer.create((ShortPointer) pointer);
            case UINT16:
                return UShortIndexer.create((ShortPointer) pointer);
            case UBYTE:
                return UByteIndexer.create((BytePointer) pointer);
            case BOOL:
                return BooleanIndexer.create((BooleanPointer) pointer);
            default:
                return ByteIndexer.create((BytePointer) pointer);
        }
    }

    /** The address of the element at a pointer's position. */
    static long currentAddress(Pointer pointer) {
        long position = pointer.position();
        return pointer.address() + (position == 0 ? 0 : position * pointer.sizeof());
    }

    /** A pointer to the whole of a block. */
    static final class ToBlock extends Span {
        final Block block;

        ToBlock(Block block, long bytes) {
            super(block.address, bytes);
            this.block = block;
        }
    }

    private static class Span extends Pointer {
        Span(long address, long elements) {
            this.address = address;
            limit = elements;
            capacity = elements;
        }
    }
}
