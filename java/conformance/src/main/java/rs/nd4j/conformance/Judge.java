package rs.nd4j.conformance;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Holds our outcome of a case against its expected value and against nd4j-native's. */
final class Judge {
    /** Where nd4j-native's answers come from. */
    interface Oracle {
        Outcome ask(Request request, boolean suspect);
    }

    private final Case subject;
    private final boolean deliberate;
    private final Oracle oracle;
    private boolean differenceSeen;

    /** @param deliberate whether the case gives a reason to differ from nd4j-native */
    Judge(Case subject, boolean deliberate, Oracle oracle) {
        this.subject = subject;
        this.deliberate = deliberate;
        this.oracle = oracle;
        BadCase.unless(
                !deliberate || !subject.expected.isEmpty() || subject.isGradient() || subject.mustThrow(),
                "a deliberate difference needs an expected value, a gradient check or @refused");
        differenceSeen = deliberate && subject.has(Mark.ERRATIC);
    }

    Optional<String> fault(Type type, Outcome ours) {
        if (ours.kind == Outcome.Kind.DIED || ours.kind == Outcome.Kind.INVALID || ours.panicked()) {
            return Optional.of(ours.toString());
        }
        if (subject.mustThrow()) {
            return refusalFault(ours).or(() -> nativeRefusalFault(type));
        }
        if (ours.faults.length > 0) {
            return Optional.of(String.join("\n    ", ours.faults));
        }
        if (deliberate && !ours.returned()) {
            return Optional.of("we " + ours);
        }
        Comparison comparison = new Comparison(subject.value(Mark.UPTO), type);
        return expectation(type, ours)
                .flatMap(expected -> comparison.difference(ours, expected, "expected"))
                .or(() -> nativeFault(type, ours, comparison));
    }

    /** To be asked after every type has passed. */
    boolean claimsFalseDifference() {
        return deliberate && !differenceSeen;
    }

    private Optional<String> nativeFault(Type type, Outcome ours, Comparison comparison) {
        if (differenceSeen) {
            return Optional.empty();
        }
        Outcome theirs = askNative(type);
        Optional<String> difference = comparison.difference(ours, theirs, "nd4j-native");
        if (difference.isEmpty() && ours.generatorState != theirs.generatorState) {
            difference = Optional.of("the random generator is left in another state than by nd4j-native");
        }
        differenceSeen = deliberate && difference.isPresent();
        return deliberate ? Optional.empty() : difference;
    }

    private Optional<String> refusalFault(Outcome ours) {
        String fragment = subject.has(Mark.GRAPHONLY) ? "SameDiff" : subject.value(Mark.REFUSED);
        if (ours.returned()) {
            return Optional.of("should be refused, but we return " + ours);
        }
        if (!ours.message.contains(fragment) || !Misuse.namesOp(ours, subject.last())) {
            return Optional.of("the exception should name the op and say \"" + fragment + "\"; " + ours);
        }
        return Optional.empty();
    }

    /** That nd4j-native crashes on a wrong call needs no reason; that it returns something does. */
    private Optional<String> nativeRefusalFault(Type type) {
        if (differenceSeen || subject.has(Mark.GRAPHONLY) && !deliberate) {
            return Optional.empty();
        }
        Outcome theirs = askNative(type);
        differenceSeen = deliberate && theirs.kind != Outcome.Kind.THREW;
        return theirs.returned() && !deliberate
                ? Optional.of("we refuse, with no reason given, but nd4j-native returns " + theirs)
                : Optional.empty();
    }

    private Outcome askNative(Type type) {
        return oracle.ask(new Request(Request.Task.RUN, subject.question(), type), deliberate || subject.mustThrow());
    }

    private Optional<Outcome> expectation(Type type, Outcome ours) {
        List<String> tokens = subject.expected;
        if (tokens.isEmpty()) {
            return Optional.empty();
        }
        if (tokens.equals(List.of("as", "f64"))) {
            return Optional.of(
                    narrowed(oracle.ask(new Request(Request.Task.RUN_WIDENED, subject.question(), type), false), ours));
        }
        if (tokens.get(0).equals("as")) {
            String other = String.join(" ", tokens.subList(1, tokens.size()));
            return Optional.of(oracle.ask(new Request(Request.Task.RUN, other, type), false));
        }
        return Optional.of(new Outcome(tokens.stream()
                .map(token -> new ArraySpec(token).build(type, 0, null))
                .toArray(Tensor[]::new)));
    }

    /** Rounds each DOUBLE result to the type that ours has. */
    private static Outcome narrowed(Outcome wide, Outcome ours) {
        if (!wide.returned() || wide.results.length != ours.results.length) {
            return wide;
        }
        return new Outcome(IntStream.range(0, wide.results.length)
                .mapToObj(i ->
                        wide.results[i].type == Type.F64 ? wide.results[i].as(ours.results[i].type) : wide.results[i])
                .toArray(Tensor[]::new));
    }
}
