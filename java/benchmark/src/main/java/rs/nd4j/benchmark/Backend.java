package rs.nd4j.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A backend and its settings. */
enum Backend {
    RUST("rust", Map.of()),
    ONNX_RUNTIME("rust", Map.of(GraphWorkloads.ON_PEER, "true")),
    NATIVE_ONEDNN("onednn", Map.of()),
    NATIVE_PASSIVE("avx2", Map.of("OMP_WAIT_POLICY", "PASSIVE")),
    NATIVE_ON_ONE_THREAD("avx2", Map.of("OMP_NUM_THREADS", "1"));

    static final List<Backend> NATIVE = List.of(NATIVE_ONEDNN, NATIVE_PASSIVE, NATIVE_ON_ONE_THREAD);

    private final String build;
    private final Map<String, String> environment;

    Backend(String build, Map<String, String> environment) {
        this.build = build;
        this.environment = environment;
    }

    /** Times the workloads in a new JVM. */
    List<Figure> measure(List<String> workloads, long seed) throws IOException, InterruptedException {
        ProcessBuilder builder = java(Measurement.class);
        builder.command().add(Long.toString(seed));
        builder.command().addAll(workloads);
        try {
            return Figure.printedBy(builder);
        } catch (IOException failure) {
            throw new IOException(this + " failed in " + workloads, failure);
        }
    }

    ProcessBuilder java(Class<?> main) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx2g",
                "-Dbenchmark.peakLibrary=" + System.getProperty("benchmark.peakLibrary"),
                main.getName())));
        builder.environment().putAll(environment);
        // ONNX Runtime overflows its stack in a process with a long command line.
        builder.environment().put("CLASSPATH", System.getProperty("benchmark.classpath." + build));
        openBlasKernels().ifPresent(kernels -> builder.environment().putIfAbsent("OPENBLAS_CORETYPE", kernels));
        return builder;
    }

    /** nd4j-native's OpenBLAS falls back to SSE3 on any CPU that is newer than itself, unless it is told the level. */
    private static Optional<String> openBlasKernels() throws IOException {
        Path cpuInfo = Path.of("/proc/cpuinfo");
        String flags = Files.exists(cpuInfo) ? Files.readString(cpuInfo) : "";
        return Optional.ofNullable(
                flags.contains(" avx512vl") ? "SkylakeX" : flags.contains(" avx2") ? "Haswell" : null);
    }
}
