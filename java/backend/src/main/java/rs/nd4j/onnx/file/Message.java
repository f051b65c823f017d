package rs.nd4j.onnx.file;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/**
 * A Protocol Buffers message whose fields stay in the file until they are asked for. The generated classes in nd4j-api
 * would copy every weight to the heap first, and know only ONNX's early fields.
 */
final class Message {
    static final int VARINT = 0;
    static final int FIXED_64 = 1;
    static final int FIXED_32 = 5;

    private static final int DELIMITED = 2;
    private static final int DEEPEST = 64;

    private final Bytes bytes;
    private final long start;
    private final long end;
    private final int depth;

    Message(Bytes bytes) {
        this(bytes, 0, bytes.size(), 0);
    }

    private Message(Bytes bytes, long start, long end, int depth) {
        Refusal.unless(depth <= DEEPEST, "its messages are nested more than %d deep", DEEPEST);
        this.bytes = bytes;
        this.start = start;
        this.end = end;
        this.depth = depth;
    }

    /** The last value of a field, or 0. */
    long integer(int field) {
        long[] last = {0};
        forEachNumber(field, VARINT, value -> last[0] = value);
        return last[0];
    }

    long[] numbers(int field, int encoding) {
        LongStream.Builder values = LongStream.builder();
        forEachNumber(field, encoding, values);
        return values.build().toArray();
    }

    /** Gives the bits of each value of a repeated field, packed or not. */
    void forEachNumber(int field, int encoding, LongConsumer action) {
        visit(field, (found, from, to) -> {
            Span values = new Span(bytes, from, to);
            if (found != encoding && found != DELIMITED) {
                throw values.damaged("field " + field + " has another encoding than ONNX's");
            }
            while (values.remaining() > 0) {
                action.accept(encoding == VARINT ? values.varint() : values.fixed(width(encoding)));
            }
        });
    }

    /** The last value of a field, or the empty text. */
    String text(int field) {
        Span span = span(field);
        return span == null ? "" : span.text();
    }

    List<String> texts(int field) {
        List<String> texts = new ArrayList<>();
        messages(field).forEach(each -> texts.add(each.content().text()));
        return texts;
    }

    /** The last value of a field, or null. */
    Span span(int field) {
        Message last = message(field);
        return last == null ? null : last.content();
    }

    /** The last value of a field, or null. */
    Message message(int field) {
        List<Message> all = messages(field);
        return all.isEmpty() ? null : all.get(all.size() - 1);
    }

    List<Message> messages(int field) {
        List<Message> messages = new ArrayList<>();
        visit(field, (found, from, to) -> {
            if (found != DELIMITED) {
                throw new Span(bytes, from, to).damaged("field " + field + " has another encoding than ONNX's");
            }
            Refusal.unless(
                    messages.size() < ModelProto.MOST_ENTRIES,
                    "one of its lists has more than %d entries",
                    ModelProto.MOST_ENTRIES);
            messages.add(new Message(bytes, from, to, depth + 1));
        });
        return messages;
    }

    boolean has(int field) {
        boolean[] found = {false};
        visit(field, (encoding, from, to) -> found[0] = true);
        return found[0];
    }

    private Span content() {
        return new Span(bytes, start, end);
    }

    private void visit(int field, Visitor visitor) {
        Span rest = content();
        while (rest.remaining() > 0) {
            long key = rest.varint();
            int encoding = (int) key & 7;
            long from = rest.position();
            if (key >>> 3 == 0) {
                throw rest.damaged("a field has no number");
            } else if (encoding == VARINT) {
                rest.varint();
            } else if (encoding == DELIMITED) {
                from = rest.skip(rest.varint());
            } else if (encoding == FIXED_32 || encoding == FIXED_64) {
                rest.skip(width(encoding));
            } else {
                throw rest.damaged("a field has an unknown encoding");
            }
            if (key >>> 3 == field) {
                visitor.accept(encoding, from, rest.position());
            }
        }
    }

    private static int width(int encoding) {
        return encoding == FIXED_32 ? Integer.BYTES : Long.BYTES;
    }

    private interface Visitor {
        void accept(int encoding, long from, long to);
    }
}
