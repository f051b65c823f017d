package rs.nd4j.compat;

import java.lang.reflect.Field;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Reaches what a class of nd4j-api keeps to itself and forgets to pass on. */
public final class Fields {
    private Fields() {}

    public static Field of(Class<?> declaring, String name) {
        try {
            Field field = declaring.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException missing) {
            throw new LinkageError(
                    "This version of nd4j-api has no field " + declaring.getName() + "." + name, missing);
        }
    }

    public static Object read(Object owner, Class<?> declaring, String name) {
        try {
            return of(declaring, name).get(owner);
        } catch (IllegalAccessException refused) {
            throw new AssertionError("the field was made accessible", refused);
        }
    }

    public static void write(Object owner, Class<?> declaring, String name, Object value) {
        try {
            of(declaring, name).set(owner, value);
        } catch (IllegalAccessException refused) {
            throw new AssertionError("the field was made accessible", refused);
        }
    }

    /** Writes a final field, for the sake of speed alone. Returns false if the JVM forbids that, as JDK 26 can. */
    public static boolean tryToReplace(Object owner, Class<?> declaring, String name, Object value) {
        try {
            of(declaring, name).set(owner, value);
            return true;
        } catch (IllegalAccessException forbidden) {
            return false;
        }
    }

    /** Moves the array in a field out of its workspace, if it is in one. */
    public static void detach(Object owner, Class<?> declaring, String name) {
        INDArray array = (INDArray) read(owner, declaring, name);
        if (array != null && array.isAttached()) {
            write(owner, declaring, name, array.detach());
        }
    }
}
