package rs.nd4j.conformance;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ops.CustomOpDescriptor;
import org.nd4j.linalg.factory.Nd4j;

/** The main class of a JVM that runs cases on whichever backend its classpath holds. */
final class Worker {
    private Worker() {}

    /** Talks over a socket, since nd4j-native prints to both standard streams. */
    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        ProcessHandle.current()
                .parent()
                .ifPresent(parent ->
                        parent.onExit().thenRun(() -> Runtime.getRuntime().halt(1)));
        Nd4j.scalar(0);
        try (Channel channel = new Channel(new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])))) {
            while (true) {
                channel.send(answer(channel.receive(Request.class)));
            }
        }
    }

    private static Outcome answer(Request request) throws ReflectiveOperationException {
        try {
            switch (request.task) {
                case EXAMINE:
                    return Examination.of(new Case(request.text), request.type);
                case LIST_DESCRIPTORS:
                    return lines(Nd4j.getExecutioner().getCustomOperations().entrySet().stream()
                            .map(entry -> entry.getKey() + "\t" + describe(entry.getValue())));
                case LIST_TABLES:
                    return lines(callNative("describeOps").lines());
                case NAME_CPU_LEVEL:
                    return lines(Stream.of(callNative("cpuLevel")));
                case COUNT_ELEMENTS:
                case TIME:
                    return Stopwatch.measure(new Case(request.text), request.type, request.task == Request.Task.TIME);
                default:
                    return new Execution(new Case(request.text), request.type, request.task == Request.Task.RUN_WIDENED)
                            .run();
            }
        } catch (BadCase e) {
            return Outcome.of(e);
        }
    }

    /** By reflection, since the reference JVM lacks this class and the backend does not publish all of it. */
    private static String callNative(String name) throws ReflectiveOperationException {
        Method method = Class.forName("rs.nd4j.ffi.Natives").getDeclaredMethod(name);
        method.setAccessible(true);
        return (String) method.invoke(null);
    }

    private static String describe(CustomOpDescriptor op) {
        return String.format(
                "%d\tinputs %d, outputs %d, integers %d, floats %d, in place %b",
                op.getHash(),
                op.getNumInputs(),
                op.getNumOutputs(),
                op.getNumIArgs(),
                op.getNumTArgs(),
                op.isAllowsInplace());
    }

    private static Outcome lines(Stream<String> lines) {
        String[] text = lines.toArray(String[]::new);
        return new Outcome(new Tensor(new long[] {text.length}, text));
    }
}
