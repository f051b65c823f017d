package rs.nd4j.tests;

import java.util.concurrent.Callable;

/** Waits in a child JVM, whose parent gives up on it in the end. */
final class Await {
    private Await() {}

    static void until(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(50);
        }
    }

    /** It ends once it has connected. */
    static void endOfMonitoringThread() throws Exception {
        until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("nd4j-rust monitoring")));
    }
}
