package rs.nd4j.inspect;

import java.util.concurrent.TimeUnit;
import jdk.jfr.FlightRecorder;

/**
 * Decides when to connect to the flight recorder and to JMX. Both are slow to start and the runtime may lack them,
 * so start-up connects to neither, unless the recorder is already in use.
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
        if (hasRecorder() && Recorder.isInUse()) {
            FlightEvents.listen();
        }
        Thread thread = new Thread(null, new Monitoring(), "nd4j-rust monitoring", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
    }

    /** Connects to both without waiting. */
    public static void connect() {
        if (hasRecorder()) {
            FlightEvents.listen();
        }
        if (hasJmx()) {
            ManagedBackend.register();
        }
    }

    /** Lets start-up pass, and then connects. */
    @Override
    public void run() {
        try {
            TimeUnit.SECONDS.sleep(START_UP_SECONDS);
            connect();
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

    private static boolean hasRecorder() {
        return ModuleLayer.boot().findModule("jdk.jfr").isPresent();
    }

    private static boolean hasJmx() {
        return ModuleLayer.boot().findModule("java.management").isPresent();
    }

    /** A class of its own, as the runtime may lack the module. Asking loads nothing else of the recorder. */
    private static final class Recorder {
        static boolean isInUse() {
            return FlightRecorder.isInitialized();
        }
    }
}
