package rs.nd4j.examples;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;

/** The files of a model: in a folder, or under a name on Hugging Face, from where each is downloaded once. */
public final class PretrainedModel {
    private static final String DEFAULT = "Xenova/all-MiniLM-L6-v2";
    private static final int TIMEOUT_MILLIS = 300_000;

    private final Path folder;

    /** Null for a folder of the user's. */
    private final URI source;

    public PretrainedModel(String folderOrName, URI hub, Path cache) {
        boolean isLocal = Files.isDirectory(Path.of(folderOrName));
        if (!isLocal && !folderOrName.matches("\\w[\\w.-]*/\\w[\\w.-]*")) {
            throw new IllegalArgumentException(folderOrName + " is neither a folder nor a name such as " + DEFAULT);
        }
        folder = isLocal ? Path.of(folderOrName) : cache.resolve(folderOrName);
        source = isLocal ? null : hub.resolve(folderOrName + "/resolve/main/");
    }

    /** The one that the property {@code model} names. */
    static PretrainedModel chosen() {
        return new PretrainedModel(
                System.getProperty("model", DEFAULT),
                URI.create("https://huggingface.co/"),
                Path.of(System.getProperty("user.home"), ".cache", "nd4j-rust-examples"));
    }

    public Path file(String name) throws IOException {
        Path file = folder.resolve(name);
        if (source != null && !Files.exists(file)) {
            download(source.resolve(name), file);
        }
        return file;
    }

    /** The file gets its name only when it is whole, so a broken download is repeated next time. */
    private static void download(URI address, Path file) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) address.toURL().openConnection();
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
            throw new IOException(address + " answers with status " + connection.getResponseCode());
        }
        long length = connection.getContentLengthLong();
        ProgressBarBuilder bar = new ProgressBarBuilder()
                .setTaskName(file.getFileName().toString())
                .setInitialMax(length)
                .setUnit(" KiB", 1 << 10);
        Path part = Files.createTempFile(Files.createDirectories(file.getParent()), "download", ".part");
        try (InputStream content = ProgressBar.wrap(connection.getInputStream(), bar)) {
            if (Files.copy(content, part, StandardCopyOption.REPLACE_EXISTING) < length) {
                throw new IOException("The download of " + address + " broke off");
            }
            Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(part);
        }
    }
}
