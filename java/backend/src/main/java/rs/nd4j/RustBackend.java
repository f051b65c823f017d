package rs.nd4j;

import org.nd4j.common.config.ND4JSystemProperties;
import org.nd4j.common.io.ClassPathResource;
import org.nd4j.common.io.Resource;
import org.nd4j.linalg.factory.Environment;
import org.nd4j.linalg.factory.Nd4jBackend;
import org.slf4j.LoggerFactory;
import rs.nd4j.array.RustArray;
import rs.nd4j.compat.ApiVersion;
import rs.nd4j.ffi.Natives;
import rs.nd4j.layers.Helpers;
import rs.nd4j.mend.TensorFlowDefinitions;
import rs.nd4j.mend.graph.Sessions;

/** The service through which ND4J finds nd4j-rust. Having it on the classpath is all the set-up there is. */
public final class RustBackend extends Nd4jBackend {
    /** Called by {@link java.util.ServiceLoader}. */
    public RustBackend() {}

    /** False only when switched off: a backend that cannot run says why, rather than leave ND4J to pick another. */
    @Override
    public boolean isAvailable() {
        if (!isEnabled()) {
            return false;
        }
        ApiVersion.requireSupported();
        // Loads the library before JavaCPP loads its own, whose failure on an unsupported platform explains nothing.
        Natives.version();
        return true;
    }

    @Override
    public boolean canRun() {
        return true;
    }

    /** Just above nd4j-native, and below the GPU backends. Just below nd4j-native when switched off. */
    @Override
    public int getPriority() {
        return BACKEND_PRIORITY_CPU + (isEnabled() ? 1 : -1);
    }

    @Override
    public boolean allowsOrder() {
        return false;
    }

    @Override
    public Resource getConfigurationResource() {
        return Parts.CONFIGURATION;
    }

    @Override
    public Class<?> getNDArrayClass() {
        return RustArray.class;
    }

    @Override
    public Environment getEnvironment() {
        return Parts.ENVIRONMENT;
    }

    @Override
    public String buildInfo() {
        return "nd4j-rust " + Natives.version() + ", CPU level " + Natives.cpuLevel() + ", threads: "
                + Natives.threads();
    }

    /** The last step of ND4J's start-up, and the only one that tells a backend that it was chosen. */
    @Override
    public void logBackendInit() {
        if (ApiVersion.HAS_REPLACEABLE_NATIVE_OPS) {
            NoDevices.install(this);
        }
        if (ApiVersion.IS_MENDED) {
            Sessions.bind();
        }
        TensorFlowDefinitions.install();
        Helpers.enable();
        if (Boolean.parseBoolean(System.getProperty(ND4JSystemProperties.LOG_INITIALIZATION, "true"))) {
            LoggerFactory.getLogger(RustBackend.class).info(buildInfo());
        }
    }

    private static boolean isEnabled() {
        return !"false".equalsIgnoreCase(System.getProperty("rs.nd4j.enabled"));
    }

    /** Apart, so that the service loads, and can refuse, under an nd4j-api that lacks these types. */
    private static final class Parts {
        static final Environment ENVIRONMENT = new RustEnvironment();
        static final Resource CONFIGURATION =
                new ClassPathResource("/nd4j-rust.properties", RustBackend.class.getClassLoader());
    }
}
