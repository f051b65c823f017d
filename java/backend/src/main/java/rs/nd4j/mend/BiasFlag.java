package rs.nd4j.mend;

import com.google.flatbuffers.FlatBufferBuilder;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import org.nd4j.graph.FlatProperties;
import org.nd4j.imports.converters.DifferentialFunctionClassHolder;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.BaseReduceOp;
import org.nd4j.linalg.api.ops.impl.summarystats.Variance;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.compat.Fields;

/**
 * Carries a {@link Variance}'s flag for bias correction through saving, and so into the copy that SameDiff
 * differentiates. The flag is written, but never read back, and a numbered op's class cannot be replaced.
 *
 * <p>A variance has no use for the property {@code dimensionVariable}, which loading keeps as text. So the flag goes
 * there. An op that was loaded and has not run has it in that text still, and any other in its field; both are written
 * just before, and our property looks back at them, as no hook is ever shown the op itself.
 */
final class BiasFlag {
    private static final String FLAG = "biasCorrected";
    private static final String LOADED_FLAG = "dimensionVariableName";
    private static final String PROPERTY = "dimensionVariable";

    /** The value of our property. Of all values, only an array is asked to write itself. */
    private static final Object WRITER = Proxy.newProxyInstance(
            INDArray.class.getClassLoader(),
            new Class<?>[] {INDArray.class},
            (proxy, method, arguments) -> method.getName().equals("toFlatArray")
                    ? write((FlatBufferBuilder) arguments[0])
                    : method.invoke(Nd4j.scalar(true), arguments));

    private BiasFlag() {}

    /** Puts the three properties last, in their order. */
    static void addTo(DifferentialFunctionClassHolder table) {
        Map<String, Field> fields = table.getFieldsForFunction(new Variance());
        fields.remove(PROPERTY);
        fields.put(LOADED_FLAG, fields.remove(LOADED_FLAG));
        fields.put(FLAG, fields.remove(FLAG));
        fields.put(PROPERTY, Fields.of(BiasFlag.class, "WRITER"));
    }

    static void restore(Variance op) {
        if ("false".equals(Fields.read(op, BaseReduceOp.class, LOADED_FLAG))) {
            op.setBiasCorrected(false);
        }
    }

    private static int write(FlatBufferBuilder builder) {
        // An empty vector comes with a view of all that has been written. The last of that is our property's name.
        ByteBuffer written = builder.createUnintializedVector(1, 0, 1);
        builder.endVector();
        int name = written.position() + Integer.BYTES;
        written.clear().order(ByteOrder.LITTLE_ENDIAN);
        FlatProperties flag = propertyBefore(name + PROPERTY.length(), written);
        FlatProperties loaded = propertyBefore(flag.nameAsByteBuffer().limit(), written);
        boolean corrected = flag.b(0) && !(loaded.sLength() > 0 && loaded.s(0).equals("false"));
        return Nd4j.scalar(corrected).toFlatArray(builder);
    }

    /** A builder writes backwards, so a name is followed by its terminator, padding, and the property before it. */
    private static FlatProperties propertyBefore(int endOfName, ByteBuffer written) {
        return new FlatProperties().__assign(endOfName + Integer.BYTES & -Integer.BYTES, written);
    }
}
