package rs.nd4j.ffi;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;

/** Keeps the library outside the jar for each user, as checking a copy is many times quicker than inflating one. */
final class Cache {
    static final String PROPERTY = "rs.nd4j.cache";

    /** Marks our files, in case the user has named a folder that holds others. */
    private static final String PREFIX = "nd4j-rust-";

    private static final long KEEP_OTHERS_MILLIS = 7 * 24 * 60 * 60 * 1000L;
    private static final int BUFFER_BYTES = 1 << 16;

    private Cache() {}

    /** An intact copy of this jar entry. Its name follows from its content, so JVMs that race write the same file. */
    static File copyOf(URL resource, String name) throws IOException {
        URLConnection connection = resource.openConnection();
        ZipEntry entry = connection instanceof JarURLConnection ? ((JarURLConnection) connection).getJarEntry() : null;
        if (entry == null || entry.getCrc() < 0) {
            throw new IOException(resource + " has no checksum");
        }
        Path folder = folder();
        File copy = new File(
                folder.toFile(), PREFIX + entry.getSize() + "-" + Long.toHexString(entry.getCrc()) + "-" + name);
        if (!matches(copy, entry)) {
            removeOldCopies(folder.toFile(), name);
            File fresh = extract(resource, folder, name);
            try {
                if (!matches(fresh, entry)) {
                    throw new IOException(resource + " does not match its checksum");
                }
                Files.move(fresh.toPath(), copy.toPath(), StandardCopyOption.ATOMIC_MOVE);
            } finally {
                discard(fresh);
            }
        }
        return copy;
    }

    /** A new copy under a name of its own. */
    static File extract(URL resource, Path folder, String name) throws IOException {
        Path copy = Files.createTempFile(folder, PREFIX, "-" + name);
        try (InputStream in = resource.openStream();
                OutputStream out = Files.newOutputStream(copy)) {
            byte[] buffer = new byte[BUFFER_BYTES];
            for (int count; (count = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
                out.write(buffer, 0, count);
            }
        } catch (IOException failure) {
            discard(copy.toFile());
            throw failure;
        }
        return copy.toFile();
    }

    static void discard(File copy) {
        // Windows refuses to delete a loaded library.
        if (!copy.delete() && copy.exists()) {
            copy.deleteOnExit();
        }
    }

    /** Makes the folder if need be. A checksum stops no forger, so no other user may be able to write there. */
    static Path folder() throws IOException {
        Path folder = location();
        if (!folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            return Files.isDirectory(folder) ? folder : Files.createDirectories(folder);
        }
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        PosixFileAttributes attributes = Files.readAttributes(folder, PosixFileAttributes.class);
        if (!isOurs(folder, attributes)
                || attributes.permissions().contains(PosixFilePermission.GROUP_WRITE)
                || attributes.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
            throw new IOException("another user can write to " + folder);
        }
        return folder;
    }

    private static boolean isOurs(Path folder, PosixFileAttributes attributes) throws IOException {
        if (attributes.owner().getName().equals(System.getProperty("user.name"))) {
            return true;
        }
        // A container's user may have no name. A new file shows who we are.
        Path probe = Files.createTempFile(folder, PREFIX, null);
        try {
            return Files.getOwner(probe).equals(attributes.owner());
        } finally {
            Files.delete(probe);
        }
    }

    private static Path location() throws IOException {
        String chosen = System.getProperty(PROPERTY);
        if (chosen != null) {
            return Path.of(chosen).toAbsolutePath();
        }
        String caches = System.getenv("XDG_CACHE_HOME");
        Path folder = caches == null || caches.isEmpty()
                ? Path.of(System.getProperty("user.home"), ".cache", "nd4j-rust")
                : Path.of(caches, "nd4j-rust");
        if (!folder.isAbsolute()) {
            throw new IOException(folder + " is not in a home folder");
        }
        return folder;
    }

    private static boolean matches(File copy, ZipEntry entry) {
        if (copy.length() != entry.getSize()) {
            return false;
        }
        try (InputStream in = new FileInputStream(copy)) {
            CRC32 checksum = new CRC32();
            byte[] buffer = new byte[BUFFER_BYTES];
            for (int count; (count = in.read(buffer)) > 0; ) {
                checksum.update(buffer, 0, count);
            }
            return checksum.getValue() == entry.getCrc();
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** A JVM that has loaded one keeps it, and one that wants it again extracts it again. */
    private static void removeOldCopies(File folder, String name) {
        File[] files = folder.listFiles();
        long limit = System.currentTimeMillis() - KEEP_OTHERS_MILLIS;
        for (File file : files == null ? new File[0] : files) {
            if (file.getName().startsWith(PREFIX) && file.getName().endsWith(name) && file.lastModified() < limit) {
                file.delete();
            }
        }
    }
}
