package rs.nd4j.packaging;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loading the library where that is hard, and the messages where it is impossible. */
class LoadingTest {
    private static final String SUM = "Sum: 6.0";
    private static final String FILE_NAME = System.mapLibraryName("nd4j_rust");

    @TempDir
    Path folder;

    private Jvm jvm;

    @BeforeEach
    void prepare() throws IOException {
        jvm = new Jvm(folder);
    }

    @Test
    void theCachedCopyIsReusedWhileIntact() throws IOException {
        jvm.firstOp().succeeds(SUM);
        Path copy = onlyCachedCopy();
        FileTime marked = FileTime.fromMillis(1_000_000);
        Files.setLastModifiedTime(copy, marked);
        jvm.firstOp().succeeds(SUM);
        assertEquals(marked, Files.getLastModifiedTime(copy));

        byte[] damaged = Files.readAllBytes(copy);
        damaged[damaged.length / 2] ^= 1;
        Files.write(copy, damaged);
        Files.setLastModifiedTime(Files.createFile(jvm.cache.resolve("nd4j-rust-old-" + FILE_NAME)), marked);
        Path foreign = Files.setLastModifiedTime(Files.createFile(jvm.cache.resolve("notes.txt")), marked);
        jvm.firstOp().succeeds(SUM);
        assertArrayEquals(entry(Build.LIBRARY), Files.readAllBytes(onlyCachedCopy()));
        assertTrue(Files.exists(foreign));
    }

    @Test
    void severalJvmsStartAtOnce() throws IOException {
        List<Run> runs = List.of(jvm.firstOp(), jvm.firstOp(), jvm.firstOp(), jvm.firstOp());
        runs.forEach(run -> run.succeeds(SUM));
        onlyCachedCopy();
    }

    @Test
    void severalClassLoadersEachGetALibrary() throws IOException {
        servesThreeClassLoaders(jvm);
    }

    /** With several class loaders, as the first alone would not need the temporary folder. */
    @ParameterizedTest
    @ValueSource(strings = {"noexec", "ro"})
    void theTemporaryFolderMayBeUnusable(String option) throws IOException {
        servesThreeClassLoaders(mounted(option, jvm.temporary));
    }

    @ParameterizedTest
    @ValueSource(strings = {"noexec", "ro"})
    void theCacheMayBeUnusable(String option) throws IOException {
        mounted(option, jvm.cache).firstOp().succeeds(SUM);
        assertEquals(List.of(), libraries(jvm.temporary));
    }

    @Test
    void withNoUsableFolderTheMessageLeadsToOne() throws IOException {
        mounted("noexec", jvm.temporary, jvm.cache)
                .firstOp()
                .fails("It tried:", jvm.temporary.toString(), jvm.cache.toString(), "writable and not mounted noexec");
        jvm.with("-Drs.nd4j.cache=" + folder.resolve("elsewhere")).firstOp().succeeds(SUM);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aCacheThatOthersCanWriteToIsNotUsed() throws IOException {
        Files.setPosixFilePermissions(Files.createDirectory(jvm.cache), PosixFilePermissions.fromString("rwxrwxrwx"));
        jvm.firstOp().succeeds(SUM);
        assertEquals(List.of(), libraries(jvm.cache));
    }

    @Test
    void aUserWithoutANameHasACache() throws IOException {
        jvm.with("-Duser.name=?").firstOp().succeeds(SUM);
        onlyCachedCopy();
    }

    @Test
    void anInstalledLibraryComesBeforeTheJars() throws IOException {
        Files.write(folder.resolve(FILE_NAME), entry(Build.LIBRARY));
        jvm.with("-Djava.library.path=" + folder).firstOp().succeeds(SUM);
        assertFalse(Files.exists(jvm.cache));
    }

    @Test
    void anUnsupportedPlatformIsExplained() throws IOException {
        jvm.with("-Dos.arch=riscv64")
                .firstOp()
                .fails("It tried:", "-riscv64/" + FILE_NAME, "The supported platforms are", "-Drs.nd4j.library");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void muslGetsALibraryOfItsOwn() throws IOException {
        Path jar = Files.copy(Build.published(".jar"), folder.resolve("glibc-only.jar"));
        String library = Build.LIBRARY.replace("linux", "linux-musl");
        try (FileSystem content = FileSystems.newFileSystem(jar, (ClassLoader) null)) {
            Files.deleteIfExists(content.getPath(library));
        }
        jvm.withBackend(jar).start("rs.nd4j.packaging.OnMusl").fails(library, "This jar was built for other platforms");
    }

    @Test
    void aClosedClassLoaderIsLetGo() throws IOException {
        jvm.with("-Drs.nd4j.threads=3")
                .with(Page.installing("Redeploying").options())
                .start("rs.nd4j.packaging.Redeployment")
                .succeeds(Jvm.PASSED, "Loader: null", "Beans: []", "Threads: 0");
    }

    @Test
    void aJarWithoutThisPlatformIsExplained() throws IOException {
        Path jar = Files.copy(Build.published(".jar"), folder.resolve("other-platforms.jar"));
        try (FileSystem content = FileSystems.newFileSystem(jar, (ClassLoader) null)) {
            Files.delete(content.getPath(Build.LIBRARY));
        }
        jvm.withBackend(jar).firstOp().fails(Build.LIBRARY, "This jar was built for other platforms");
    }

    @Test
    void aMissingExplicitLibraryIsFinal() throws IOException {
        Path missing = folder.resolve("missing");
        jvm.with("-Drs.nd4j.library=" + missing).firstOp().fails(missing + ": ", "Set -Drs.nd4j.library");
    }

    @Test
    void aLibraryOfAnotherVersionIsRefused() throws IOException {
        String other = Build.VERSION.replaceAll("\\d", "9");
        String loader = "rs/nd4j/ffi/Library.class";
        Path jar = Files.copy(Build.published(".jar"), folder.resolve("newer.jar"));
        try (FileSystem content = FileSystems.newFileSystem(jar, (ClassLoader) null)) {
            String changed = new String(entry(loader), ISO_8859_1).replace(Build.VERSION, other);
            Files.writeString(content.getPath(loader), changed, ISO_8859_1);
        }
        Path library = Files.write(folder.resolve(FILE_NAME), entry(Build.LIBRARY));
        jvm.withBackend(jar)
                .with("-Drs.nd4j.library=" + library)
                .firstOp()
                .fails(library + ": it is version " + Build.VERSION + ", but the jar is version " + other, "Remove");
    }

    @Test
    void someOtherLibraryIsRefused() throws IOException {
        Path ofTheJdk = Path.of(System.getProperty("java.home"), OS.WINDOWS.isCurrentOs() ? "bin" : "lib");
        Files.copy(ofTheJdk.resolve(System.mapLibraryName("verify")), folder.resolve(FILE_NAME));
        jvm.with("-Djava.library.path=" + folder).firstOp().fails(folder.toString(), "it is not nd4j-rust's library");
    }

    private static void servesThreeClassLoaders(Jvm jvm) throws IOException {
        String output = jvm.start("rs.nd4j.packaging.Deployments").succeeds();
        assertEquals(3, output.lines().filter(Jvm.PASSED::equals).count(), output);
    }

    /** Real mounts, in a namespace that only the new JVM sees. Unlike permissions, they bind root too. */
    private Jvm mounted(String option, Path... folders) throws IOException {
        StringBuilder script = new StringBuilder();
        for (Path point : folders) {
            Files.createDirectories(point);
            script.append("mount -t tmpfs -o mode=700," + option + " none '" + point + "' && ");
        }
        String unshare = System.getProperty("program.unshare");
        if (unshare == null || new Run(folder, unshare, "-rm", "sh", "-c", script + "true").status() != 0) {
            Build.leaveOut("to mount a file system in a user namespace");
        }
        // In the namespace the user is root, whose real home folder JavaCPP could not write to.
        return jvm.with("-Duser.home=" + folder)
                .inside(List.of(unshare, "-rm", "sh", "-c", script + "exec \"$@\"", "sh"));
    }

    private Path onlyCachedCopy() throws IOException {
        List<Path> copies = libraries(jvm.cache);
        assertEquals(1, copies.size(), copies::toString);
        return copies.get(0);
    }

    private static List<Path> libraries(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(FILE_NAME)).collect(Collectors.toList());
        }
    }

    private static byte[] entry(String name) throws IOException {
        try (ZipFile jar = new ZipFile(Build.published(".jar").toFile())) {
            return jar.getInputStream(jar.getEntry(name)).readAllBytes();
        }
    }
}
