package rs.nd4j.packaging;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;

/** Runs the smoke test in a class loader of its own, closes that, and says what is left of it. */
public final class Redeployment {
    private static final int MOST_SECONDS = 60;

    private Redeployment() {}

    public static void main(String[] arguments) throws Exception {
        WeakReference<ClassLoader> loader = deployAndClose();
        for (int second = 0; second < MOST_SECONDS && loader.get() != null; second++) {
            TimeUnit.SECONDS.sleep(1);
            System.gc();
        }
        System.out.println("Loader: " + loader.get());
        System.out.println(
                "Beans: " + ManagementFactory.getPlatformMBeanServer().queryNames(new ObjectName("rs.nd4j:*"), null));
        Path tasks = Path.of("/proc/self/task");
        long ours = 0;
        for (String task : Files.exists(tasks) ? tasks.toFile().list() : new String[0]) {
            ours += Files.readString(tasks.resolve(task).resolve("comm")).startsWith("nd4j-rust") ? 1 : 0;
        }
        System.out.println("Threads: " + ours);
    }

    /** On a thread that then ends, as servers renew theirs: nd4j-api keeps objects in thread-local variables. */
    private static WeakReference<ClassLoader> deployAndClose() throws Exception {
        try (URLClassLoader loader = Deployments.newLoader()) {
            FutureTask<Object> request = new FutureTask<>(() -> {
                Deployments.runSmokeTest(loader);
                return loader.loadClass("rs.nd4j.Nd4jRust")
                        .getMethod("startMonitoring")
                        .invoke(null);
            });
            new Thread(request).start();
            request.get();
            return new WeakReference<>(loader);
        }
    }
}
