package rs.nd4j.tests;

import static rs.nd4j.tests.ChildJvm.assertLine;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import rs.nd4j.Doctor;

class DoctorTest {
    @TempDir
    Path folder;

    @Test
    void describesAnApplication() throws Exception {
        String report = ChildJvm.quick("-Drs.nd4j.threads=3", "-Dorg.bytedeco.javacpp.maxbytes=300m")
                .run(Doctor.class);
        assertLine("Platform +.*" + System.getProperty("os.arch"), report);
        assertLine("Memory +\\d+ MiB", report);
        assertLine("Setting +-Drs.nd4j.threads=3", report);
        assertLine("Threads +3", report);
        assertLine("Garbage limit +300 MiB", report);
        assertLine("nd4j-api +1.0.0-M2.1", report);
        assertLine("Layer helpers +on", report);
        assertLine("Conflicts +none", report);
        assertLine("ND4J test +ok", report);
    }

    @Test
    void testsAKernelWithOnlyItsOwnJarAndFewModules() throws Exception {
        String report = ChildJvm.quick("--limit-modules=jdk.unsupported", "-Drs.nd4j.profile=shapes")
                .variable("CLASSPATH", backendJar().toString())
                .variable("ND4J_RUST_CPU", "baseline")
                .run(Doctor.class);
        assertLine("nd4j-rust +\\d+\\.\\d+\\.\\d+.*", report);
        assertLine("CPU level +baseline", report);
        assertLine("nd4j-api +not found", report);
        assertLine("Kernel test +ok", report);
        assertLine("ND4J test +skipped.*", report);
    }

    @Test
    void saysWhyTheLibraryDoesNotLoad() throws Exception {
        String report =
                ChildJvm.quick("-Drs.nd4j.library=" + folder.resolve("absent")).exitWith(1, Doctor.class);
        assertLine("Java +.+", report);
        assertLine("Loading test +FAILED", report);
        assertLine(".*absent: .+", report);
    }

    @Test
    void namesConflictsAndFailsIfTheyStopNd4j() throws Exception {
        write("META-INF/services/org.nd4j.linalg.factory.Nd4jBackend", "# A comment\nother.Backend\n");
        write("META-INF/maven/org.nd4j/nd4j-common/pom.properties", "version=1.0.0-beta7\n");
        Path copy = Files.copy(backendJar(), folder.resolve("copy.jar"));
        String classPath = String.join(File.pathSeparator, ChildJvm.CLASS_PATH, folder.toString(), copy.toString());

        String report = ChildJvm.quick().variable("CLASSPATH", classPath).exitWith(1, Doctor.class);
        assertLine("Conflicts +another backend, other.Backend, is in .*" + folder.getFileName() + "/", report);
        assertLine("rs/nd4j/RustBackend.class is in several jars: .*copy.jar", report);
        assertLine(".* several releases: 1.0.0-M2.1, 1.0.0-beta7", report);
        assertLine("ND4J test +FAILED", report);
    }

    static Path backendJar() throws Exception {
        return Path.of(
                Doctor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        Files.writeString(folder.resolve(name), text);
    }
}
