package rs.nd4j.packaging;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The smoke test on other JDKs, under other versions of nd4j-api, and beside nd4j-native. */
class CompatibilityTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {11, 17})
    void runsOnJdk(int version) throws IOException {
        passesWithoutWarnings(new Jvm(folder).onJdk(version));
    }

    @Test
    void theDocumentedOptionsSilenceJdk25() throws IOException {
        Jvm jvm = new Jvm(folder).onJdk(25);
        jvm.firstOp().succeeds("WARNING");
        passesWithoutWarnings(jvm.with(Jvm.WITHOUT_JAVACPP)
                .with(Page.installing("Java 24 and later").options()));
    }

    @Test
    void needsNoUnsafeOnJdk25() throws IOException {
        passesWithoutWarnings(new Jvm(folder)
                .onJdk(25)
                .with("--sun-misc-unsafe-memory-access=deny", Jvm.WITHOUT_JAVACPP)
                .with(Page.installing("Java 24 and later").options()));
    }

    @Test
    void needsNoLibraryOfJavaCpp() throws IOException {
        List<String> classPath = Build.classPath("programs", "subject");
        assertTrue(classPath.removeIf(entry -> entry.matches(".*javacpp-[\\d.]+-[\\w-]+\\.jar")));
        new Jvm(folder)
                .classPath(classPath)
                .with(Jvm.WITHOUT_JAVACPP)
                .start(Jvm.SMOKE_TEST)
                .succeeds(Jvm.PASSED);
    }

    @Test
    void deniedNativeAccessGetsAdvice() throws IOException {
        Jvm jvm = new Jvm(folder).onJdk(25).with("--illegal-native-access=deny");
        jvm.firstOp()
                .fails(
                        "It tried:",
                        "Start Java with "
                                + Page.installing("Java 24 and later").options()[0]);
    }

    @Test
    void runsAsAModule() throws IOException {
        passesWithoutWarnings(new Jvm(folder)
                .onJdk(25)
                .withoutBackend()
                .with("--module-path=" + Build.published(".jar"), Jvm.WITHOUT_JAVACPP)
                .with(Page.installing("Modules").options()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0.0-M2", "1.0.0-M1.1"})
    void runsOnNd4jApi(String version) throws IOException {
        onApi(version).start(Jvm.SMOKE_TEST).succeeds(Jvm.PASSED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0.0-beta7", "1.0.0-beta6"})
    void refusesNd4jApi(String version) throws IOException {
        onApi(version).firstOp().fails("the class path has nd4j-api " + version, "Use 1.0.0-M2.1");
    }

    @Test
    void winsOverNd4jNativeUnlessSwitchedOff() throws IOException {
        Jvm jvm = new Jvm(folder).classPath(Build.classPath("programs", "reference", "subject"));
        jvm.start(Jvm.SMOKE_TEST).succeeds(Jvm.PASSED);
        jvm.with(Page.installing("Choosing the backend").options())
                .start(Jvm.SMOKE_TEST)
                .succeeds("Ran on CpuBackend");
    }

    @Test
    void switchedOffItNeverStandsInForNd4jNative() throws IOException {
        new Jvm(folder).with("-Drs.nd4j.enabled=false").firstOp().fails("NoAvailableBackendException");
    }

    private Jvm onApi(String version) throws IOException {
        List<String> classPath = Build.classPath("programs", "api-" + version);
        assertTrue(classPath.stream().anyMatch(entry -> entry.endsWith("nd4j-api-" + version + ".jar")));
        return new Jvm(folder).classPath(classPath);
    }

    private static void passesWithoutWarnings(Jvm jvm) throws IOException {
        String output = jvm.start(Jvm.SMOKE_TEST).succeeds(Jvm.PASSED);
        assertFalse(output.contains("WARNING"), output);
    }
}
