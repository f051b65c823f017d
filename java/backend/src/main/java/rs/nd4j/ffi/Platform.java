package rs.nd4j.ffi;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;

/** Names the platform as the jar's folders do. */
final class Platform {
    private static final List<String> SUPPORTED = List.of(
            "linux-x86_64",
            "linux-aarch64",
            "linux-musl-x86_64",
            "linux-musl-aarch64",
            "macos-x86_64",
            "macos-aarch64",
            "windows-x86_64");

    private Platform() {}

    static String name() {
        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        if (os.startsWith("mac")) {
            os = "macos";
        } else if (os.startsWith("windows")) {
            os = "windows";
        } else if (os.equals("linux") && runsOnMusl()) {
            os = "linux-musl";
        }
        return os + "-"
                + System.getProperty("os.arch").replace("amd64", "x86_64").replace("arm64", "aarch64");
    }

    /** What to do about a jar that has no library for this platform. */
    static String advice(String platform) {
        if (SUPPORTED.contains(platform)) {
            return "This jar was built for other platforms. Use the jar from `./gradlew release`, which has them all, "
                    + "or run `./gradlew publishToMavenLocal` on this platform.";
        }
        return "The supported platforms are " + String.join(", ", SUPPORTED) + ". For another, build the library there "
                + "with `cargo build --release`, set -Drs.nd4j.library to it, and add JavaCPP's jar for that platform.";
    }

    /** Asked before loading, as musl's loader may accept a library for glibc that then crashes. */
    private static boolean runsOnMusl() {
        try (InputStream mappings = new FileInputStream("/proc/self/maps")) {
            return new String(mappings.readAllBytes(), StandardCharsets.ISO_8859_1).contains("/ld-musl-");
        } catch (IOException unknown) {
            return false;
        }
    }
}
