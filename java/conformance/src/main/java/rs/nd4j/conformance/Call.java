package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.nd4j.linalg.api.buffer.DataType;

/** One op with its operands and arguments, as written. */
final class Call {
    private static final Pattern ARGUMENT = Pattern.compile("([itbdsc])=(.*)");

    final String op;
    /** The tokens of inputs and supplied outputs, in order. */
    final List<String> operands = new ArrayList<>();

    private final Map<String, List<String>> arguments = new HashMap<>();

    Call(List<String> tokens) {
        BadCase.unless(!tokens.isEmpty(), "a step needs an op");
        op = tokens.get(0);
        for (String token : tokens.subList(1, tokens.size())) {
            Matcher argument = ARGUMENT.matcher(token);
            if (argument.matches()) {
                arguments
                        .computeIfAbsent(argument.group(1), key -> new ArrayList<>())
                        .addAll(Syntax.split(argument.group(2), ','));
            } else {
                operands.add(token);
            }
        }
    }

    /** Another op on other operands, with this call's arguments. */
    Call with(String otherOp, List<String> otherOperands) {
        Call other = new Call(List.of(otherOp));
        other.operands.addAll(otherOperands);
        other.arguments.putAll(arguments);
        return other;
    }

    /** Numbered ops are written as a package and a class. */
    boolean isNumbered() {
        return op.contains(".");
    }

    long[] ints() {
        return all("i").peek(text -> BadCase.unless(text.matches("-?\\d+"), "expected an integer but found " + text))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    double[] floats() {
        return all("t").mapToDouble(Syntax::number).toArray();
    }

    List<Boolean> booleans() {
        return all("b").map(text -> Syntax.number(text) != 0).collect(Collectors.toList());
    }

    DataType[] dataTypes(Type swept) {
        return all("d").map(name -> (name.equals("T") ? swept : Type.named(name)).dataType)
                .toArray(DataType[]::new);
    }

    String[] strings() {
        return all("s").map(Syntax::unquote).toArray(String[]::new);
    }

    Optional<String> condition() {
        return all("c").findFirst();
    }

    private Stream<String> all(String kind) {
        return arguments.getOrDefault(kind, List.of()).stream();
    }
}
