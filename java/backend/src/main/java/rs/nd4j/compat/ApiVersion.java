package rs.nd4j.compat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Properties;
import org.nd4j.linalg.factory.Nd4jBackend;

/** The version of the nd4j-api on the class path, and what sets the supported ones apart. */
public final class ApiVersion {
    private static final String M2_1 = "1.0.0-M2.1";
    private static final String M2 = "1.0.0-M2";
    private static final String M1_1 = "1.0.0-M1.1";
    private static final List<String> SUPPORTED = List.of(M2_1, M2, M1_1);
    private static final String FOUND = find();

    /** Whether custom ops have string arguments. */
    public static final boolean HAS_STRING_ARGUMENTS = !FOUND.equals(M1_1);

    /** Whether this is the release whose faults {@code rs.nd4j.mend} knows, and whose hooks it uses. */
    public static final boolean IS_MENDED = FOUND.equals(M2_1);

    /** Whether a {@code Condition} has {@code conditionType} and {@code setValue}. */
    public static final boolean HAS_CONDITION_MODES = !FOUND.equals(M1_1);

    /** Whether {@code NativeOpsHolder} can be given something other than libnd4j. */
    public static final boolean HAS_REPLACEABLE_NATIVE_OPS = FOUND.equals(M2_1);

    private ApiVersion() {}

    /** Throws an error, as ND4J would log an exception and then report that there is no backend. */
    public static void requireSupported() {
        if (!SUPPORTED.contains(FOUND)) {
            throw new LinkageError("nd4j-rust works with nd4j-api " + String.join(", ", SUPPORTED)
                    + ", but the class path has nd4j-api " + FOUND + ". Use " + M2_1
                    + " of every ND4J and Deeplearning4j dependency.");
        }
    }

    private static String find() {
        String version = read("/META-INF/maven/org.nd4j/nd4j-api/pom.properties", "version");
        if (version == null) {
            version = read("/org/eclipse/org.nd4j-nd4j-api-git.properties", "git.build.version");
        }
        // A shaded jar may have dropped both files. Our POM asks for the newest version.
        return version == null ? M2_1 : version;
    }

    private static String read(String resource, String key) {
        try (InputStream in = Nd4jBackend.class.getResourceAsStream(resource)) {
            Properties properties = new Properties();
            if (in != null) {
                properties.load(in);
            }
            return properties.getProperty(key);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
