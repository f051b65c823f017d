package rs.nd4j.mend;

import java.lang.reflect.Field;

/** Reads what an op's class keeps to itself and forgets to pass on. */
final class Fields {
    private Fields() {}

    static Field of(Class<?> declaring, String name) {
        try {
            Field field = declaring.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException missing) {
            throw new LinkageError(
                    "This version of nd4j-api has no field " + declaring.getName() + "." + name, missing);
        }
    }

    static Object read(Object op, Class<?> declaring, String name) {
        try {
            return of(declaring, name).get(op);
        } catch (IllegalAccessException refused) {
            throw new AssertionError("the field was made accessible", refused);
        }
    }
}
