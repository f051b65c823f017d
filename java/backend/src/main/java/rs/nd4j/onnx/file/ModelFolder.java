package rs.nd4j.onnx.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Finds a model's external weights, and keeps a file from naming any other file on the machine. */
public final class ModelFolder {
    /** For a model that comes from a stream. */
    public static final ModelFolder NONE = new ModelFolder(null, null);

    private final Path named;

    /** Differs if the model is a link. Hugging Face's cache links a model and its weights into one other folder. */
    private final Path linked;

    private ModelFolder(Path named, Path linked) {
        this.named = named;
        this.linked = linked;
    }

    public static ModelFolder of(Path model) throws IOException {
        return new ModelFolder(
                model.toAbsolutePath().getParent().toRealPath(),
                model.toRealPath().getParent());
    }

    Path resolve(String location) throws IOException {
        Refusal.unless(named != null, "it lies in the file %s, so load the model from a Path, not a stream", location);
        Path file;
        try {
            file = named.resolve(location).normalize();
        } catch (InvalidPathException invalid) {
            throw new Refusal("\"%s\" is no name of a file", location);
        }
        Refusal.unless(file.startsWith(named), "its file %s lies outside the model's folder", location);
        Refusal.unless(Files.isRegularFile(file), "its file %s is missing from %s", location, named);
        Path real = file.toRealPath();
        Refusal.unless(
                real.startsWith(named) || real.getParent().equals(linked),
                "its file %s is a link that leaves the model's folder",
                location);
        return real;
    }
}
