package rs.nd4j.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lexical layer of the notation in docs/conformance.md. */
final class Syntax {
    private static final Pattern ALTERNATIVES = Pattern.compile("\\{([^{}]*\\|[^{}]*)}");

    private Syntax() {}

    /** Splits at a separator that stands outside brackets and quotes, and drops empty parts. */
    static List<String> split(String text, char separator) {
        List<String> parts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        boolean quoted = false;
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            if (next == '"') {
                quoted = !quoted;
            } else if (!quoted && (next == '[' || next == '(')) {
                depth++;
            } else if (!quoted && (next == ']' || next == ')')) {
                depth--;
            } else if (!quoted && depth == 0 && next == separator) {
                parts.add(text.substring(start, i).strip());
                start = i + 1;
            }
        }
        BadCase.unless(depth == 0 && !quoted, "unbalanced brackets or quotes in " + text);
        parts.add(text.substring(start).strip());
        parts.removeIf(String::isEmpty);
        return parts;
    }

    /** Every combination of the text's <code>{a|b}</code> alternatives. */
    static List<String> expand(String text) {
        Matcher group = ALTERNATIVES.matcher(text);
        if (!group.find()) {
            return List.of(text);
        }
        List<String> texts = new ArrayList<>();
        for (String choice : group.group(1).split("\\|", -1)) {
            texts.addAll(expand(text.substring(0, group.start()) + choice + text.substring(group.end())));
        }
        return texts;
    }

    static String unquote(String text) {
        return text.startsWith("\"") ? inside(text) : text;
    }

    static String inside(String bracketed) {
        return bracketed.substring(1, bracketed.length() - 1);
    }

    static double number(String text) {
        switch (text) {
            case "nan":
                return Double.NaN;
            case "inf":
                return Double.POSITIVE_INFINITY;
            case "-inf":
                return Double.NEGATIVE_INFINITY;
            case "true":
                return 1;
            case "false":
                return 0;
            default:
                BadCase.unless(text.matches("-?[\\d.]+(e-?\\d+)?"), "expected a number but found " + text);
                return Double.parseDouble(text);
        }
    }
}
