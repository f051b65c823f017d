package rs.nd4j.conformance;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A {@link Worker} in a JVM of its own, started when it is needed and again after it crashes or hangs. */
final class Jvm implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 60_000;
    private static final int TIMING_PATIENCE_MILLIS = 10_000;
    private static final int POLL_MILLIS = 200;

    private final String classpath;
    private final Map<String, String> environment;
    private final List<String> options;
    private final int patienceMillis;
    private Process process;
    private Channel channel;

    Jvm(String classpath, Map<String, String> environment) {
        this(classpath, environment, List.of("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"), PATIENCE_MILLIS);
    }

    private Jvm(String classpath, Map<String, String> environment, List<String> options, int patienceMillis) {
        this.classpath = classpath;
        this.environment = environment;
        this.options = options;
        this.patienceMillis = patienceMillis;
    }

    /** With the compiler and the collector that programs have. */
    static Jvm forTiming(String classpath) {
        return new Jvm(classpath, Map.of(), List.of("-Xmx2g"), TIMING_PATIENCE_MILLIS);
    }

    boolean isRunning() {
        return process != null;
    }

    Outcome ask(Request request) {
        if (!isRunning()) {
            start();
        }
        try {
            channel.send(request);
            return channel.receive(Outcome.class);
        } catch (IOException | ClassNotFoundException e) {
            close();
            return new Outcome(
                    Outcome.Kind.DIED, e instanceof SocketTimeoutException ? "the JVM hung" : "the JVM crashed");
        }
    }

    private void start() {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            File log = File.createTempFile("conformance", ".log");
            log.deleteOnExit();
            ProcessBuilder builder = new ProcessBuilder(command(server.getLocalPort()));
            builder.environment().putAll(environment);
            process = builder.redirectErrorStream(true).redirectOutput(log).start();
            server.setSoTimeout(POLL_MILLIS);
            while (channel == null) {
                try {
                    Socket socket = server.accept();
                    channel = new Channel(socket);
                    socket.setSoTimeout(patienceMillis);
                } catch (SocketTimeoutException e) {
                    if (!process.isAlive()) {
                        throw new IOException("The backend did not start:\n" + Files.readString(log.toPath()), e);
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<String> command(int port) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash"));
        command.addAll(options);
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("rs.nd4j."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of("-cp", classpath, Worker.class.getName(), Integer.toString(port)));
        return command;
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly();
        }
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            process = null;
            channel = null;
        }
    }
}
