package rs.nd4j.conformance;

import java.util.List;

/** Prints failures as they come, and counts. */
final class Report {
    private int passed;
    private int failed;

    void add(String subject, List<String> faults) {
        if (faults.isEmpty()) {
            passed++;
            return;
        }
        failed++;
        System.out.println("FAIL " + subject);
        faults.forEach(fault -> System.out.println("    " + fault));
    }

    boolean isClean() {
        return failed == 0 && passed > 0;
    }

    @Override
    public String toString() {
        return "conformance: " + passed + " passed, " + failed + " failed";
    }
}
