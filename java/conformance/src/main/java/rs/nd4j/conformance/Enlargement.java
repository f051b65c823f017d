package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One way to grow a case: multiplying some of its sizes wherever they occur, so that sizes which were equal stay so.
 * Which sizes an op lets grow is found by trying.
 */
final class Enlargement {
    private static final Pattern SHAPE = Pattern.compile("([^(\\[]*)\\(([\\d,]+)\\)(:.*)?");
    private static final Pattern LITERAL = Pattern.compile("[^(\\[]*(\\[.*])");
    private static final Pattern INTEGERS = Pattern.compile("i=.*|i(32|64)[\\[:][-\\d,\\]]+");
    private static final Pattern NUMBER = Pattern.compile("(?<=[\\[,=:])\\d+");
    private static final int MOST_SIZES = 7;

    /** Where the sizes are multiplied. */
    private enum Reach {
        SHAPES,
        /** Also among integer arguments, and in integer arrays that may be shapes. */
        SHAPES_AND_INTEGERS,
        FIRST_AXES
    }

    private final List<String> tokens;
    private final Set<Long> sizes;
    private final Reach reach;

    private Enlargement(List<String> tokens, Set<Long> sizes, Reach reach) {
        this.tokens = tokens;
        this.sizes = sizes;
        this.reach = reach;
    }

    /** The ways to try, those that grow the most sizes first. */
    static List<Enlargement> of(Case subject) {
        List<String> tokens = Syntax.split(subject.question(), ' ');
        Set<Long> found = new TreeSet<>(Comparator.reverseOrder());
        for (String token : tokens) {
            Matcher shape = SHAPE.matcher(token);
            if (shape.matches()) {
                Syntax.split(shape.group(2), ',').forEach(size -> found.add(Long.parseLong(size)));
            }
        }
        if (found.isEmpty()) {
            tokens.forEach(token -> found.add((long) rowsOf(token).size()));
            // The operands are literals, or a shape as that of `fill`.
            tokens.stream()
                    .filter(INTEGERS.asMatchPredicate())
                    .flatMap(token -> NUMBER.matcher(token).results())
                    .filter(number -> number.group().length() < 3)
                    .forEach(number -> found.add(Long.parseLong(number.group())));
        }
        found.remove(0L);
        List<Long> all =
                found.stream().filter(size -> size > 1).limit(MOST_SIZES).collect(Collectors.toList());
        List<Enlargement> ways = new ArrayList<>();
        for (int chosen = (1 << all.size()) - 1; chosen > 0; chosen--) {
            int bits = chosen;
            Set<Long> sizes = IntStream.range(0, all.size())
                    .filter(index -> (bits >> (all.size() - 1 - index) & 1) != 0)
                    .mapToObj(all::get)
                    .collect(Collectors.toSet());
            ways.add(new Enlargement(tokens, sizes, Reach.SHAPES));
            ways.add(new Enlargement(tokens, sizes, Reach.SHAPES_AND_INTEGERS));
        }
        ways.sort(Comparator.comparing(way -> -way.sizes.size()));
        found.forEach(size -> ways.add(new Enlargement(tokens, Set.of(size), Reach.FIRST_AXES)));
        return ways;
    }

    /** The text of the larger case. */
    String by(int factor) {
        UnaryOperator<String> grown =
                size -> sizes.contains(Long.valueOf(size)) ? "" + Long.parseLong(size) * factor : size;
        return tokens.stream()
                .map(token -> shape(token, grown)
                        .or(() -> integers(token, grown))
                        .or(() -> rows(token, factor))
                        .orElse(token))
                .collect(Collectors.joining(" "));
    }

    private Optional<String> shape(String token, UnaryOperator<String> grown) {
        Matcher shape = SHAPE.matcher(token);
        if (!shape.matches()) {
            return Optional.empty();
        }
        List<String> axes = Syntax.split(shape.group(2), ',');
        axes.subList(0, reach == Reach.FIRST_AXES ? 1 : axes.size()).replaceAll(grown);
        String kind = shape.group(3) == null ? "" : shape.group(3);
        return Optional.of(shape.group(1) + "(" + String.join(",", axes) + ")" + kind);
    }

    private Optional<String> integers(String token, UnaryOperator<String> grown) {
        return Optional.of(token)
                .filter(text -> reach == Reach.SHAPES_AND_INTEGERS
                        && INTEGERS.matcher(text).matches())
                .map(text -> NUMBER.matcher(text)
                        .replaceAll(number -> number.group().length() < 9 ? grown.apply(number.group()) : "$0"));
    }

    /** Repeats each row of a literal in place, which keeps indices valid and sorted ones sorted. */
    private Optional<String> rows(String token, int factor) {
        List<String> rows = rowsOf(token);
        if (!sizes.contains((long) rows.size())) {
            return Optional.empty();
        }
        return Optional.of(rows.stream()
                .flatMap(row -> Collections.nCopies(factor, row).stream())
                .collect(Collectors.joining(",", token.substring(0, token.indexOf('[') + 1), "]")));
    }

    private static List<String> rowsOf(String token) {
        Matcher literal = LITERAL.matcher(token);
        return literal.matches() ? Syntax.split(Syntax.inside(literal.group(1)), ',') : List.of();
    }
}
