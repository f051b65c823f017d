package rs.nd4j.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The published files. */
class PublicationTest {
    @Test
    void sourcesAndJavadocComeWithTheJar() throws IOException {
        assertTrue(text("-sources.jar", "rs/nd4j/RustBackend.java").contains("class RustBackend"));
        assertTrue(text("-javadoc.jar", "rs/nd4j/onnx/OnnxImport.html").contains("ordinary SameDiff graph"));
        assertFalse(text("-javadoc.jar", "allclasses-index.html").contains("RustBuffer"));
    }

    @Test
    void theJarIsAModule() {
        assertTrue(ModuleFinder.of(Build.published(".jar")).find("rs.nd4j").isPresent());
    }

    @Test
    void theJarRunsTheDoctor(@TempDir Path cache) throws IOException {
        String jar = Build.published(".jar").toString();
        new Run(cache, Build.JAVA, "-Drs.nd4j.cache=" + cache, "-jar", jar).succeeds("Kernel test");
    }

    @Test
    void thePomBringsJavaCppForEveryPlatformAndNoOtherBackend() throws IOException {
        String pom = Files.readString(Build.published(".pom"));
        for (String platform : "linux-x86_64 linux-arm64 macosx-x86_64 macosx-arm64 windows-x86_64".split(" ")) {
            assertTrue(pom.contains("<classifier>" + platform + "</classifier>"), platform);
        }
        assertFalse(pom.contains("<artifactId>nd4j-native</artifactId>"));
    }

    @Test
    void theJarCarriesTheLicencesOfTheLinkedCrates() throws IOException {
        assertEquals(Files.readString(Build.ROOT.resolve("LICENSE")), text(".jar", "META-INF/LICENSE"));
        assertEquals(Files.readString(Build.ROOT.resolve("NOTICE")), text(".jar", "META-INF/NOTICE"));
        String licences = text(".jar", "META-INF/THIRD-PARTY.txt");
        for (String part : List.of("\nxsf ", "\nfaer ", "\nlibm ", "\nnum-complex ", "in binary form must")) {
            assertTrue(licences.contains(part), part);
        }
        assertFalse(licences.contains("\nproptest "));
    }

    @Test
    void theWorkflowPassesActionlint() throws IOException {
        new Run(Build.ROOT, Build.program("actionlint"), ".github/workflows/build.yml").succeeds();
    }

    private static String text(String ending, String name) throws IOException {
        try (ZipFile jar = new ZipFile(Build.published(ending).toFile())) {
            ZipEntry entry = jar.getEntry(name);
            assertNotNull(entry, name);
            return new String(jar.getInputStream(entry).readAllBytes(), UTF_8);
        }
    }
}
