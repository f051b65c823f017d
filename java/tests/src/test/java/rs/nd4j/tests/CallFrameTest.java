package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.reflect.Method;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.function.Executable;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.call.PanicException;
import rs.nd4j.ffi.Frame;
import rs.nd4j.ffi.OpCall;

/** Calls that do not depend on which thread of the system makes them, nor on how much of its stack is left. */
class CallFrameTest {
    @Test
    void aReplyMayBeLargerThanTheFrame() {
        INDArray[] rows = Nd4j.exec(DynamicCustomOp.builder("unstack")
                .addInputs(Nd4j.arange(6000).reshape(3000, 2))
                .addIntegerArguments(0)
                .build());
        assertEquals(3000, rows.length);
        assertArrayEquals(new int[] {5998, 5999}, rows[2999].toIntVector());
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsThatYieldAfterACallReadTheirOwnReplies() throws Exception {
        OpCall.Observer yielding = call -> {
            int status = call.proceed();
            Thread.yield();
            return status;
        };
        Nd4j.scalar(0);
        Method virtual = Executors.class.getMethod("newVirtualThreadPerTaskExecutor");
        ExecutorService threads = (ExecutorService) virtual.invoke(null);
        OpCall.setObserving(yielding, true);
        try {
            Future<?>[] tasks = IntStream.rangeClosed(1, 64)
                    .mapToObj(rows -> threads.submit(() -> {
                        INDArray x = Nd4j.ones(rows, 2);
                        for (int i = 0; i < 20; i++) {
                            assertEquals(2 * rows, Nd4j.concat(0, x, x).rows());
                        }
                    }))
                    .toArray(Future<?>[]::new);
            for (Future<?> task : tasks) {
                task.get();
            }
        } finally {
            OpCall.setObserving(yielding, false);
            threads.shutdown();
        }
    }

    @Test
    void aPanicIsToldApartFromABadArgument() {
        INDArray x = Nd4j.ones(200);
        Thread tester = Thread.currentThread();
        // No op is known to panic, so an observer reports the status.
        OpCall.Observer panicking = call -> {
            int status = call.proceed();
            return Thread.currentThread() == tester ? Frame.PANICKED : status;
        };
        Executable planned = () -> Nd4j.concat(0, x, x.reshape(10, 20));
        assertFalse(assertThrows(RuntimeException.class, planned) instanceof PanicException);

        OpCall.setObserving(panicking, true);
        try {
            assertThrows(PanicException.class, () -> Nd4j.concat(0, x, x));
            assertInstanceOf(PanicException.class, assertThrows(ND4JIllegalStateException.class, () -> x.addi(x)));
        } finally {
            OpCall.setObserving(panicking, false);
        }
    }

    @Test
    void aDecompositionAtTheEndOfTheStackFinishes() throws Exception {
        ChildJvm.assertLine("same values: true", ChildJvm.quick().run(EndOfStack.class));
    }

    static final class EndOfStack {
        public static void main(String[] arguments) throws InterruptedException {
            INDArray matrix = Nd4j.rand(DataType.DOUBLE, 130, 130);
            Runnable dive = () -> {
                // First on this thread, as a class that overflows the stack while it initialises stays unusable.
                INDArray expected = singularValues(matrix);
                System.out.println("same values: " + expected.equals(atEndOfStack(matrix)));
            };
            Thread thread = new Thread(null, dive, "diver", 256 << 10);
            thread.start();
            thread.join();
        }

        private static INDArray atEndOfStack(INDArray matrix) {
            try {
                return atEndOfStack(matrix);
            } catch (StackOverflowError full) {
                return singularValues(matrix);
            }
        }

        private static INDArray singularValues(INDArray matrix) {
            return Nd4j.exec(DynamicCustomOp.builder("svd")
                    .addInputs(matrix)
                    .addIntegerArguments(1, 1, 16)
                    .build())[0];
        }
    }
}
