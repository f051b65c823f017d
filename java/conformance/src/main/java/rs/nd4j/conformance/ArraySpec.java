package rs.nd4j.conformance;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An array that a case spells out: generated, literal or empty. Without a type of its own it takes the swept one. */
final class ArraySpec {
    private static final Pattern FORM =
            Pattern.compile("(?:((?:[fiu]|bf)\\d+|bool|str):?)?(?:\\(([\\d, ]*)\\))?(.*)", Pattern.DOTALL);

    private final Type ownType;
    private final long[] shape;
    private final String content;

    ArraySpec(String token) {
        Matcher form = FORM.matcher(token);
        BadCase.unless(form.matches(), "expected an array but found " + token);
        ownType = form.group(1) == null ? null : Type.named(form.group(1));
        shape = form.group(2) == null
                ? null
                : Syntax.split(form.group(2), ',').stream()
                        .mapToLong(Long::parseLong)
                        .toArray();
        content = form.group(3);
    }

    boolean isSwept() {
        return ownType == null && !content.contains("\"");
    }

    /**
     * The same position and shape give the same values in every case.
     *
     * @param impliedShape the shape of a spec that gives at most a type
     */
    Tensor build(Type swept, int position, long[] impliedShape) {
        Type type = ownType == null ? swept : ownType;
        if (content.equals("empty")) {
            return Tensor.of(type, null, new double[0]);
        }
        if (content.isEmpty() || content.startsWith(":")) {
            long[] sizes = shape == null ? impliedShape : shape;
            return new Generator(type, sizes, 1000L * Arrays.hashCode(sizes) + position)
                    .generate(content.replaceFirst("^:", ""));
        }
        List<Long> sizes = new ArrayList<>();
        List<String> elements = new ArrayList<>();
        flatten(content, 0, sizes, elements);
        long[] literalShape = shape != null
                ? shape
                : sizes.stream().mapToLong(Long::longValue).toArray();
        BadCase.unless(Tensor.count(literalShape) == elements.size(), content + " does not fill its shape");
        if (type == Type.STR || content.contains("\"")) {
            return new Tensor(
                    literalShape, elements.stream().map(Syntax::unquote).toArray(String[]::new));
        }
        return new Tensor(
                type,
                literalShape,
                elements.stream().mapToLong(text -> encode(type, text)).toArray());
    }

    private static void flatten(String literal, int axis, List<Long> sizes, List<String> elements) {
        if (!literal.startsWith("[")) {
            elements.add(literal);
            return;
        }
        List<String> parts = Syntax.split(Syntax.inside(literal), ',');
        if (axis == sizes.size()) {
            sizes.add((long) parts.size());
        }
        BadCase.unless(sizes.get(axis) == parts.size(), "rows differ in length at " + literal);
        parts.forEach(part -> flatten(part, axis + 1, sizes, elements));
    }

    private static long encode(Type type, String text) {
        if (type.isInteger() && text.matches("min|max")) {
            return text.equals("min") ? type.min() : type.max();
        }
        if (type.isInteger() && text.matches("-?\\d+")) {
            return type.wrap(new BigInteger(text).longValue());
        }
        return type.encode(Syntax.number(text));
    }
}
