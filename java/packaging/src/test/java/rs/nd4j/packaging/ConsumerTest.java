package rs.nd4j.packaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Projects outside the checkout, whose build files and commands are those of the docs. */
class ConsumerTest {
    private static final List<String> PAGES_WITH_COMMANDS = List.of(
            "README.md",
            "CONTRIBUTING.md",
            "docs/conformance.md",
            "docs/onnx.md",
            "docs/performance.md",
            "docs/spark.md");

    @TempDir
    Path folder;

    private Path project;

    @BeforeEach
    void writeTheProgram() throws IOException {
        project = folder.resolve("app");
        String source = "src/main/java/example/App.java";
        copy(Build.ROOT.resolve("java/packaging").resolve(source), project.resolve(source));
    }

    @Test
    void maven() throws IOException {
        Page page = Page.installing("Maven");
        Files.writeString(project.resolve("pom.xml"), page.block("xml"));
        start(project, page.commands().get(0)).succeeds(Jvm.PASSED);
    }

    @Test
    void shadedJar() throws IOException {
        Page page = Page.installing("One jar with everything");
        String pom = Page.installing("Maven").block("xml").replace("</project>", page.block("xml") + "</project>");
        Files.writeString(project.resolve("pom.xml"), pom);
        start(project, page.commands().get(0)).succeeds();
        start(project, page.commands().get(1)).succeeds(Jvm.PASSED);
        List<String> strict = new ArrayList<>(page.commands().get(1));
        strict.set(0, Build.program("java25"));
        strict.addAll(1, List.of("--sun-misc-unsafe-memory-access=deny", Jvm.WITHOUT_JAVACPP));
        new Run(project, Map.of("XDG_CACHE_HOME", folder.toString()), strict).succeeds(Jvm.PASSED);
    }

    @Test
    void gradle() throws IOException {
        Page page = Page.installing("Gradle");
        Files.writeString(project.resolve("settings.gradle"), "");
        Files.writeString(project.resolve("build.gradle"), page.block("groovy"));
        start(project, page.commands().get(0)).succeeds(Jvm.PASSED);
    }

    @Test
    void gradleFromAGitUrl() throws IOException {
        Path origin = copyOfTheCheckout();
        Page gradle = Page.installing("Gradle");
        List<String> blocks = Page.installing("From a git URL").blocks("groovy");
        Files.writeString(
                project.resolve("settings.gradle"),
                blocks.get(0)
                        .replace("file:///path/to/nd4j-rust", origin.toUri().toString()));
        Files.writeString(
                project.resolve("build.gradle"),
                gradle.block("groovy").replaceFirst("(?s)dependencies \\{.*?}\n", blocks.get(1)));
        start(project, gradle.commands().get(0)).succeeds(":cargoBuild", Jvm.PASSED);
    }

    @Test
    void theOtherPagesGiveTheSameDependency() throws IOException {
        String pom = Page.installing("Maven").block("xml");
        String build = Page.installing("Gradle").block("groovy");
        Page migrating = Page.read("docs/migrating.md");
        assertTrue(pom.replace(" ", "").contains(migrating.block("xml").replace(" ", "")));
        assertTrue(build.contains(migrating.block("groovy")));
        assertTrue(build.contains(Page.read("README.md").block("diff").split("\n\\+ ")[1]));
    }

    /** Running them would run this test, so Gradle only plans them. */
    @Test
    void theGradleCommandsInTheDocsExist() throws IOException {
        List<String> all = new ArrayList<>(List.of("gradle", "--dry-run"));
        for (String page : PAGES_WITH_COMMANDS) {
            for (List<String> command : Page.read(page).commands()) {
                assertEquals("./gradlew", command.get(0));
                all.addAll(command.subList(1, command.size()));
            }
        }
        start(copyOfTheCheckout(), all).succeeds(":cargoBuild-windows-x86_64", ":checkRelease", ":benchmark:benchmark");
    }

    /** A new repository of the files as they are now, committed or not. */
    private Path copyOfTheCheckout() throws IOException {
        Path copy = Files.createDirectory(folder.resolve("origin"));
        git(copy, "init", "--initial-branch=main");
        git(copy, "--work-tree=" + Build.ROOT, "add", "--all");
        git(copy, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=Copy");
        git(copy, "reset", "--hard");
        return copy;
    }

    private static void git(Path repository, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(Build.program("git")));
        command.addAll(List.of(arguments));
        new Run(repository, Map.of(), command).succeeds();
    }

    /** Runs a command of the docs, with a local Maven repository under build/ in place of the user's. */
    private Run start(Path where, List<String> words) throws IOException {
        List<String> command = new ArrayList<>();
        String program = words.get(0);
        if (program.equals("java")) {
            command.add(Build.JAVA);
        } else {
            command.add(Build.program(program));
            command.add(program.equals("mvn") ? "--batch-mode" : "--no-daemon");
            command.add("-Dmaven.repo.local=" + localRepository());
        }
        command.addAll(words.subList(1, words.size()));
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("XDG_CACHE_HOME", folder.toString());
        // The rest keeps the builds short.
        environment.merge("JAVA_TOOL_OPTIONS", " -XX:TieredStopAtLevel=1", String::concat);
        environment.put("ORG_GRADLE_PROJECT_cargoProfile", "dev");
        environment.put("CARGO_INCREMENTAL", "0");
        environment.put("CARGO_TARGET_DIR", Build.folder("cargo").toString());
        return new Run(where, environment, command);
    }

    /** It outlives the tests, so that Maven downloads its plugins once. */
    private static Path localRepository() throws IOException {
        Path local = Build.folder("maven");
        for (String ending : List.of(".pom", ".module", ".jar")) {
            Path file = Build.published(ending);
            copy(file, local.resolve(Build.folder("repository").relativize(file)));
        }
        return local;
    }

    private static void copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.getParent());
        Files.copy(from, to, StandardCopyOption.REPLACE_EXISTING);
    }
}
