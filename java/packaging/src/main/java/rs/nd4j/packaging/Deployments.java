package rs.nd4j.packaging;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** Runs the smoke test as a server runs its applications: each in a class loader of its own, all of them alive. */
public final class Deployments {
    private Deployments() {}

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        for (ClassLoader loader : List.of(newLoader(), newLoader(), newLoader())) {
            runSmokeTest(loader);
        }
    }

    static URLClassLoader newLoader() throws IOException {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(new File(entry).toURI().toURL());
        }
        return new URLClassLoader(classPath.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
    }

    static void runSmokeTest(ClassLoader loader) throws ReflectiveOperationException {
        Thread.currentThread().setContextClassLoader(loader);
        loader.loadClass("example.App").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
    }
}
