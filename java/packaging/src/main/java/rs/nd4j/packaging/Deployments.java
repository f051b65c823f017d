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
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(new File(entry).toURI().toURL());
        }
        List<ClassLoader> loaders = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            loaders.add(new URLClassLoader(classPath.toArray(new URL[0]), ClassLoader.getPlatformClassLoader()));
        }
        for (ClassLoader loader : loaders) {
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass("example.App").getMethod("main", String[].class).invoke(null, (Object) arguments);
        }
    }
}
