package rs.nd4j;

import static org.nd4j.common.config.ND4JSystemProperties.INIT_NATIVEOPS_HOLDER;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.factory.Environment;
import org.nd4j.nativeblas.NativeOps;
import org.nd4j.nativeblas.NativeOpsHolder;

/**
 * Stands in for libnd4j's C interface, which DL4J's crash report and {@code SystemInfo} query without going through the
 * backend. It reports a machine without devices and forwards the settings; everything else is refused by name.
 */
final class NoDevices implements InvocationHandler {
    private final RustBackend backend;

    private NoDevices(RustBackend backend) {
        this.backend = backend;
    }

    static void install(RustBackend backend) {
        Object proxy = Proxy.newProxyInstance(
                NativeOps.class.getClassLoader(), new Class<?>[] {NativeOps.class}, new NoDevices(backend));
        // Unless told otherwise, the holder loads libnd4j when it is first touched.
        String previous = System.setProperty(INIT_NATIVEOPS_HOLDER, "false");
        try {
            NativeOpsHolder.getInstance().setDeviceNativeOps((NativeOps) proxy);
        } finally {
            if (previous == null) {
                System.clearProperty(INIT_NATIVEOPS_HOLDER);
            } else {
                System.setProperty(INIT_NATIVEOPS_HOLDER, previous);
            }
        }
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) {
        Environment environment = backend.getEnvironment();
        switch (method.getName()) {
            case "getAvailableDevices":
            case "getDevice":
            case "getDeviceMajor":
            case "getDeviceMinor":
            case "lastErrorCode":
                return 0;
            case "getDeviceFreeMemory":
            case "getDeviceFreeMemoryDefault":
            case "getDeviceTotalMemory":
                return 0L;
            case "isExperimentalEnabled":
            case "isP2PAvailable":
                return false;
            case "ompGetMaxThreads":
            case "ompGetNumThreads":
                return environment.maxThreads();
            case "setOmpNumThreads":
                environment.setMaxThreads((Integer) arguments[0]);
                return null;
            case "enableDebugMode":
                environment.setDebug((Boolean) arguments[0]);
                return null;
            case "enableVerboseMode":
                environment.setVerbose((Boolean) arguments[0]);
                return null;
            case "pointerForAddress":
                return new PagedPointer((Long) arguments[0]);
            case "buildInfo":
            case "toString":
                return backend.buildInfo();
            case "hashCode":
                return System.identityHashCode(proxy);
            case "equals":
                return proxy == arguments[0];
            default:
                throw new UnsupportedOperationException("NativeOps." + method.getName()
                        + " belongs to libnd4j's C interface, which nd4j-rust does not have");
        }
    }
}
