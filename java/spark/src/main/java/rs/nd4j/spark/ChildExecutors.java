package rs.nd4j.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.executor.CoarseGrainedExecutorBackend;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;

/** Executors of one core each, with the driver's class path and options. They also exit if the driver dies. */
final class ChildExecutors extends CoarseGrainedSchedulerBackend {
    static final int COUNT = 2;

    private static final long EXIT_SECONDS = 20;

    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final SparkContext spark;

    ChildExecutors(SparkContext spark, TaskSchedulerImpl scheduler) {
        super(scheduler, spark.env().rpcEnv());
        this.spark = spark;
    }

    @Override
    public void start() {
        super.start();
        for (int id = 0; id < COUNT; id++) {
            processes.add(launch(id));
        }
    }

    @Override
    public boolean sufficientResourcesRegistered() {
        if (!processes.stream().allMatch(Process::isAlive)) {
            throw new IllegalStateException("An executor exited as it started");
        }
        return totalRegisteredExecutors().get() == COUNT;
    }

    @Override
    public void stop() {
        try {
            super.stop();
        } finally {
            for (Process process : processes) {
                process.onExit()
                        .completeOnTimeout(process, EXIT_SECONDS, TimeUnit.SECONDS)
                        .join();
                process.destroyForcibly().onExit().join();
            }
        }
    }

    private Process launch(int id) {
        String driver = "spark://" + ENDPOINT_NAME() + "@"
                + spark.env().rpcEnv().address().hostPort();
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.add("-Drs.nd4j.threads=1");
        command.add(CoarseGrainedExecutorBackend.class.getName());
        command.addAll(List.of("--driver-url", driver, "--app-id", applicationId()));
        command.addAll(List.of("--executor-id", Integer.toString(id), "--cores", "1"));
        command.addAll(List.of("--hostname", LoopbackCluster.HOST, "--bind-address", LoopbackCluster.HOST));

        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        try {
            return builder.start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
