package rs.nd4j;

import org.nd4j.common.config.ND4JSystemProperties;
import org.nd4j.common.io.ClassPathResource;
import org.nd4j.common.io.Resource;
import org.nd4j.linalg.factory.Environment;
import org.nd4j.linalg.factory.Nd4jBackend;
import org.slf4j.LoggerFactory;
import rs.nd4j.array.RustArray;
import rs.nd4j.ffi.Natives;

/** The service through which ND4J finds nd4j-rust. Having it on the classpath is all the set-up there is. */
public final class RustBackend extends Nd4jBackend {
    private static final Environment ENVIRONMENT = new RustEnvironment();

    /** Called by {@link java.util.ServiceLoader}. */
    public RustBackend() {}

    /** Always true: a library that cannot be loaded should say why, not leave ND4J to pick another backend. */
    @Override
    public boolean isAvailable() {
        return true;
    }

    @Override
    public boolean canRun() {
        return true;
    }

    /** Just above nd4j-native, and below the GPU backends. */
    @Override
    public int getPriority() {
        return BACKEND_PRIORITY_CPU + 1;
    }

    @Override
    public boolean allowsOrder() {
        return false;
    }

    @Override
    public Resource getConfigurationResource() {
        return new ClassPathResource("/nd4j-rust.properties", RustBackend.class.getClassLoader());
    }

    @Override
    public Class<?> getNDArrayClass() {
        return RustArray.class;
    }

    @Override
    public Environment getEnvironment() {
        return ENVIRONMENT;
    }

    @Override
    public String buildInfo() {
        return "nd4j-rust " + Natives.version() + ", CPU level " + Natives.cpuLevel() + ", threads: "
                + Natives.threads();
    }

    /** The last step of ND4J's start-up, and the only one that tells a backend that it was chosen. */
    @Override
    public void logBackendInit() {
        NoDevices.install(this);
        if (Boolean.parseBoolean(System.getProperty(ND4JSystemProperties.LOG_INITIALIZATION, "true"))) {
            LoggerFactory.getLogger(RustBackend.class).info(buildInfo());
        }
    }
}
