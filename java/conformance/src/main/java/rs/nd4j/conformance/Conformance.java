package rs.nd4j.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Runs the cases on nd4j-rust and on nd4j-native, from the project's root. Arguments: {@code [--native] [--update]
 * [REGEX]}. See docs/conformance.md.
 */
final class Conformance implements AutoCloseable {
    private static final Path CASES = Path.of(System.getProperty("conformance.cases", "java/conformance/cases"));
    private static final Path CACHE =
            Path.of(System.getProperty("conformance.cache", "java/conformance/build/answers"));
    private static final Path DIFFERENCES = Path.of("docs/differences.md");
    private static final String CPU_VARIABLE = "ND4J_RUST_CPU";
    private static final int ELEMENTS_EXPLORED = 100;

    private final Predicate<String> selected;
    private final Report report = new Report();
    private final Set<String> reached = new HashSet<>();
    private final String classpath = System.getProperty("java.class.path");
    private final Jvm backend = new Jvm(classpath, Map.of());
    private final Map<String, Jvm> lowerLevels = new TreeMap<>();
    private final NativeAnswers nativeAnswers = new NativeAnswers(System.getProperty("reference.classpath"), CACHE);

    private Conformance(String regex) throws IOException {
        selected = Pattern.compile(regex).asPredicate();
    }

    public static void main(String[] args) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(args));
        boolean explore = arguments.remove("--native");
        boolean update = arguments.remove("--update");
        List<Line> lines = Line.readAll(CASES);
        if (update) {
            Files.writeString(DIFFERENCES, Differences.render(lines));
        }
        Report report;
        try (Conformance run = new Conformance(String.join("|", arguments))) {
            if (explore) {
                run.forEachSelected(lines, run::printNativeAnswers);
                return;
            }
            run.checkAll(lines);
            report = run.report;
        }
        if (arguments.isEmpty()) {
            checkDifferencesPage(lines, report);
        }
        System.out.println(report);
        System.exit(report.isClean() ? 0 : 1);
    }

    private static void checkDifferencesPage(List<Line> lines, Report report) throws IOException {
        boolean current = Files.exists(DIFFERENCES)
                && Files.readString(DIFFERENCES).replace("\r\n", "\n").equals(Differences.render(lines));
        report.add(
                DIFFERENCES.toString(), current ? List.of() : List.of("is stale: run ./gradlew conformance -Pupdate"));
    }

    private void checkAll(List<Line> lines) {
        String level = backend.ask(new Request(Request.Task.NAME_CPU_LEVEL))
                .rows()
                .get(0)[0]
                .toLowerCase(Locale.ROOT);
        List<String> lower = level.contains("512")
                ? List.of("avx2", "baseline")
                : level.contains("avx") ? List.of("baseline") : List.of();
        lower.forEach(name -> lowerLevels.put(name, new Jvm(classpath, Map.of(CPU_VARIABLE, name))));

        forEachSelected(lines, (line, subject) -> report.add(line + " " + subject.text, faults(line, subject)));

        Predicate<String> concerned = selected.or(reached::contains);
        Request descriptors = new Request(Request.Task.LIST_DESCRIPTORS);
        Registry.checkDescriptors(
                backend.ask(descriptors).rows(),
                nativeAnswers.ask(descriptors, false).rows(),
                concerned,
                report);
        Registry.checkCoverage(
                backend.ask(new Request(Request.Task.LIST_TABLES)).rows(), reached, selected, report);
    }

    private void forEachSelected(List<Line> lines, BiConsumer<Line, Case> action) {
        for (Line line : lines) {
            boolean whole = selected.test(line.file);
            try {
                for (Case subject : line.cases()) {
                    if (whole || subject.steps.stream().anyMatch(step -> selected.test(step.op))) {
                        action.accept(line, subject);
                    }
                }
            } catch (BadCase e) {
                if (whole || selected.test(line.source.split(" ")[0])) {
                    report.add(line + " " + line.source, List.of(e.getMessage()));
                }
            }
        }
    }

    /** The first failing type's fault in full, and the names of the others. */
    private List<String> faults(Line line, Case subject) {
        Judge judge = new Judge(subject, !line.reason.isEmpty(), nativeAnswers::ask);
        List<String> faults = new ArrayList<>();
        List<Type> alsoFailing = new ArrayList<>();
        for (Type type : subject.types()) {
            Outcome ours = backend.ask(new Request(Request.Task.EXAMINE, subject.text, type));
            if (!subject.mustThrow()) {
                reached.addAll(Arrays.asList(ours.reached));
            } else if (subject.has(Mark.GRAPHONLY)) {
                reached.add(subject.last().op);
            }
            Optional<String> fault = judge.fault(type, ours).or(() -> lowerLevelFault(subject, type, ours));
            if (fault.isPresent() && faults.isEmpty()) {
                faults.add(type + ": " + fault.get());
            } else if (fault.isPresent()) {
                alsoFailing.add(type);
            }
            if (ours.kind == Outcome.Kind.DIED) {
                break;
            }
        }
        if (!alsoFailing.isEmpty()) {
            faults.add("also " + alsoFailing);
        }
        if (faults.isEmpty() && judge.claimsFalseDifference()) {
            faults.add("gives a reason to differ, but nd4j-native agrees");
        }
        return faults;
    }

    private Optional<String> lowerLevelFault(Case subject, Type type, Outcome ours) {
        if (!ours.returned()) {
            return Optional.empty();
        }
        Comparison comparison = new Comparison(subject.value(Mark.UPTO), type);
        Request request = new Request(Request.Task.RUN, subject.text, type);
        return lowerLevels.entrySet().stream()
                .flatMap(level ->
                        comparison.difference(ours, level.getValue().ask(request), "at " + level.getKey()).stream())
                .findFirst();
    }

    private void printNativeAnswers(Line line, Case subject) {
        System.out.println(line + " " + subject.text);
        boolean suspect = !line.reason.isEmpty() || subject.mustThrow();
        for (Type type : subject.types()) {
            Outcome answer = nativeAnswers.ask(new Request(Request.Task.RUN, subject.question(), type), suspect);
            System.out.println("    " + type + ": " + answer.describe(ELEMENTS_EXPLORED));
        }
    }

    @Override
    public void close() {
        backend.close();
        lowerLevels.values().forEach(Jvm::close);
        nativeAnswers.close();
    }
}
