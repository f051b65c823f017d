package rs.nd4j.call;

import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.profiler.OpProfiler;
import org.nd4j.linalg.profiler.ProfilerConfig;
import rs.nd4j.ffi.OpCall;

/** Says whether anyone is watching the ops, and so which steps of a call may not be skipped. */
public final class Watchers {
    private Watchers() {}

    /**
     * Whether nd4j-api's profiler or verbose mode is on, whose hooks take op objects. The profiler's default check, of
     * workspace scopes, does not count, as every call makes it.
     */
    public static boolean needOpObjects() {
        ProfilerConfig config = OpProfiler.getInstance().getConfig();
        return config != null
                && (config.isCheckForNAN()
                        | config.isCheckForINF()
                        | config.isStackTrace()
                        | config.isCheckElapsedTime()
                        | config.isNativeStatistics()
                        | config.isNotOptimalArguments()
                        | config.isNotOptimalTAD()
                        | Nd4j.getExecutioner().isVerbose());
    }

    /** Whether the table of op times or the flight recorder is on, which see only the calls that reach Rust. */
    public static boolean needNativeCalls() {
        return OpCall.isObserved();
    }
}
