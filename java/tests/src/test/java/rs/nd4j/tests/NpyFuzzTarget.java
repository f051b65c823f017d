package rs.nd4j.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Any bytes are either refused with a reason, or an array that survives being written and read again. NpyTest feeds
 * this seeded mutations; for a coverage-guided search, give Jazzer this class as its {@code --target_class}.
 */
public final class NpyFuzzTarget {
    private NpyFuzzTarget() {}

    /** The entry point that Jazzer looks for. */
    public static void fuzzerTestOneInput(byte[] input) {
        INDArray array;
        try {
            array = Nd4j.createNpyFromByteArray(input);
        } catch (IllegalStateException refusal) {
            assertTrue(refusal.getMessage().startsWith("Cannot read"), refusal::getMessage);
            return;
        }
        assertTrue(array.length() * array.dataType().width() < input.length);
        byte[] written = Nd4j.toNpyByteArray(array);
        assertArrayEquals(written, Nd4j.toNpyByteArray(Nd4j.createNpyFromByteArray(written)));
    }
}
