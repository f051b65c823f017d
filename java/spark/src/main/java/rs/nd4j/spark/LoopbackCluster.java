package rs.nd4j.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;

/**
 * Stands in for a real cluster, with executors that are child processes. Spark's own {@code local-cluster} needs an
 * installation of Spark, and always serves the web pages of its master and workers.
 */
public final class LoopbackCluster implements ExternalClusterManager {
    static final String HOST = "127.0.0.1";

    private static final String MASTER = "loopback";

    /** Called by {@link java.util.ServiceLoader}. */
    public LoopbackCluster() {}

    /** Returns once the executors are ready. Closing the context ends them. */
    static JavaSparkContext start(SparkConf conf) {
        return new JavaSparkContext(conf.setMaster(MASTER)
                .set("spark.driver.host", HOST)
                .set("spark.driver.bindAddress", HOST)
                .set("spark.ui.enabled", "false")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min"));
    }

    @Override
    public boolean canCreate(String master) {
        return master.equals(MASTER);
    }

    @Override
    public TaskScheduler createTaskScheduler(SparkContext spark, String master) {
        return new TaskSchedulerImpl(spark);
    }

    @Override
    public SchedulerBackend createSchedulerBackend(SparkContext spark, String master, TaskScheduler scheduler) {
        return new ChildExecutors(spark, (TaskSchedulerImpl) scheduler);
    }

    @Override
    public void initialize(TaskScheduler scheduler, SchedulerBackend backend) {
        ((TaskSchedulerImpl) scheduler).initialize(backend);
    }
}
