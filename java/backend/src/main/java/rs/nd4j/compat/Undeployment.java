package rs.nd4j.compat;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Notices that a server has closed our class loader, and then undoes whatever would keep that loader alive. No API
 * tells a library of this, but a closed loader no longer finds its resources.
 */
public final class Undeployment {
    private static final Queue<Runnable> ACTIONS = new ConcurrentLinkedQueue<>();

    /** Some loaders never find a class as a resource. */
    private static volatile boolean wasFound;

    private Undeployment() {}

    /** The action can load no more of our classes. */
    public static void whenClosed(Runnable action) {
        ACTIONS.add(action);
    }

    /** Runs the actions if the loader has been closed since the last call, and says whether it has. */
    public static boolean check() {
        if (isFound()) {
            wasFound = true;
        } else if (wasFound) {
            for (Runnable action = ACTIONS.poll(); action != null; action = ACTIONS.poll()) {
                action.run();
            }
            return true;
        }
        return false;
    }

    private static boolean isFound() {
        try {
            return Undeployment.class.getResource("Undeployment.class") != null;
        } catch (IllegalStateException stopped) {
            // As Tomcat's loader answers.
            return false;
        }
    }
}
