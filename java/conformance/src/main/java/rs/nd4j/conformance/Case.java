package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One case, after its line's alternatives are expanded: calls, marks and perhaps an expected result. */
final class Case {
    private static final Pattern GRADIENT_SUFFIX = Pattern.compile("_(bp|grad)$");

    /** Everything before the reason, from which another JVM rebuilds this case. */
    final String text;

    final List<Call> steps = new ArrayList<>();
    /** The tokens after the arrow. */
    final List<String> expected;

    private final Map<Mark, String> marks = new EnumMap<>(Mark.class);
    private final List<String> question = new ArrayList<>();
    private List<Type> types = List.of(Type.F32);

    Case(String text) {
        this.text = text;
        List<String> tokens = Syntax.split(text, ' ');
        for (String token : tokens) {
            if (token.startsWith("@")) {
                mark(token);
            }
        }
        tokens.removeIf(token -> token.startsWith("@"));
        int arrow = tokens.contains("=>") ? tokens.indexOf("=>") : tokens.size();
        expected = tokens.subList(Math.min(arrow + 1, tokens.size()), tokens.size());
        question.addAll(tokens.subList(0, arrow));
        for (String step : Syntax.split(String.join(" ", tokens.subList(0, arrow)), ';')) {
            steps.add(new Call(Syntax.split(step, ' ')));
        }
        BadCase.unless(!steps.isEmpty(), "a case needs an op");
    }

    private void mark(String token) {
        String[] parts = token.substring(1).split("=", 2);
        List<String> names = Syntax.split(parts[0], ',');
        if (names.stream().noneMatch(name -> Type.group(name).isEmpty())) {
            types = names.stream()
                    .flatMap(name -> Type.group(name).stream())
                    .distinct()
                    .collect(Collectors.toList());
        } else {
            marks.put(Mark.named(parts[0]), parts.length == 2 ? Syntax.unquote(parts[1]) : "");
            question.add(token);
        }
    }

    /** The part of the text that an answer depends on. */
    String question() {
        return String.join(" ", question);
    }

    List<Type> types() {
        return types;
    }

    boolean has(Mark mark) {
        return marks.containsKey(mark);
    }

    String value(Mark mark) {
        return marks.getOrDefault(mark, "");
    }

    Call last() {
        return steps.get(steps.size() - 1);
    }

    boolean mustThrow() {
        return has(Mark.REFUSED) || has(Mark.GRAPHONLY);
    }

    boolean changesInputs() {
        return has(Mark.MUTATES) || has(Mark.INPLACE);
    }

    boolean isGradient() {
        return !has(Mark.NOGRAD)
                && !mustThrow()
                && (has(Mark.GRAD) || GRADIENT_SUFFIX.matcher(last().op).find());
    }

    /** The call that the last step is the gradient of. Its operands {@code inN} are that step's. */
    Call forward() {
        List<String> written = Syntax.split(value(Mark.GRAD), ' ');
        if (written.size() > 1) {
            return new Call(written);
        }
        List<String> operands = IntStream.range(0, last().operands.size())
                .filter(position -> !last().operands.get(position).matches("(eps|out|z).*"))
                .mapToObj(position -> "in" + position)
                .collect(Collectors.toList());
        return last().with(
                        written.isEmpty() ? GRADIENT_SUFFIX.matcher(last().op).replaceFirst("") : written.get(0),
                        operands);
    }
}
