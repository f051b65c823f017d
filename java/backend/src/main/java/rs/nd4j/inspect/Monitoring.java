package rs.nd4j.inspect;

import java.util.concurrent.TimeUnit;

/**
 * Decides when to connect to the flight recorder and to JMX. Both are slow to start and the runtime may lack them,
 * so this class names none of their types, and start-up touches neither unless a recording is already running.
 */
public final class Monitoring implements Runnable {
    private static final String PROFILE = "rs.nd4j.profile";
    private static final long START_UP_SECONDS = 3;

    private Monitoring() {}

    /** Called once, before the first op. */
    public static void prepare() {
        String profile = System.getProperty(PROFILE);
        if (profile != null) {
            OpTimes.printAtExit(isByShapes(profile));
        }
        if (hasRecorderThread()) {
            connectRecorder();
        }
        Thread thread = new Thread(null, new Monitoring(), "nd4j-rust monitoring", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
    }

    /** Connects to both without waiting. */
    public static void connect() {
        connectRecorder();
        if (hasJmx()) {
            ManagedBackend.register();
        }
    }

    /** Lets start-up pass, then listens for recordings, and waits for someone else to start JMX. */
    @Override
    public void run() {
        try {
            TimeUnit.SECONDS.sleep(START_UP_SECONDS);
            connectRecorder();
            if (hasJmx()) {
                while (!ManagedBackend.isJmxInUse()) {
                    TimeUnit.SECONDS.sleep(1);
                }
                ManagedBackend.register();
            }
        } catch (InterruptedException shuttingDown) {
            Thread.currentThread().interrupt();
        } catch (NoClassDefFoundError loaderClosed) {
            // The application that loaded us is gone, so there is nothing left to monitor.
        }
    }

    private static boolean isByShapes(String profile) {
        if (!profile.equals("ops") && !profile.equals("shapes")) {
            throw new IllegalArgumentException(PROFILE + " must be ops or shapes, got '" + profile + "'");
        }
        return profile.equals("shapes");
    }

    private static void connectRecorder() {
        if (ModuleLayer.boot().findModule("jdk.jfr").isPresent()) {
            FlightEvents.listen();
        }
    }

    private static boolean hasJmx() {
        return ModuleLayer.boot().findModule("java.management").isPresent();
    }

    /** Asking the recorder would load it. Should a JVM name its threads otherwise, {@link #run} still connects. */
    private static boolean hasRecorderThread() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[2 * root.activeCount()];
        int count = root.enumerate(threads);
        for (int i = 0; i < count; i++) {
            if (threads[i].getName().startsWith("JFR ")) {
                return true;
            }
        }
        return false;
    }
}
