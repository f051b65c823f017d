package rs.nd4j.layers;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.deeplearning4j.config.DL4JClassLoading;

/**
 * Stands in front of DL4J's class loader, and answers the name of a cuDNN helper with an empty subclass of ours. The
 * jar holds no class of such a name, which would shadow the real one for a program that also has a CUDA backend.
 */
final class HelperLoader extends ClassLoader {
    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int METHOD = 10;
    private static final int NAME_AND_TYPE = 12;
    private static final int PUBLIC = 1;
    private static final int JAVA_11 = 55;

    private HelperLoader(ClassLoader parent) {
        super("nd4j-rust helpers", parent);
    }

    /** Also in front of a loader that the program has set since the last call. */
    static synchronized void install() {
        ClassLoader current = DL4JClassLoading.getDl4jClassloader();
        if (!(current instanceof HelperLoader)) {
            DL4JClassLoading.setDl4jClassloader(new HelperLoader(current));
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith(HelperLoader.class.getPackageName() + ".")) {
            return Class.forName(name);
        }
        Optional<Slot> slot = Slot.seeking(name);
        if (slot.isEmpty() || findLoadedClass(name) != null) {
            return super.loadClass(name, resolve);
        }
        byte[] file = subclass(name, slot.get().helper);
        return defineClass(name, file, 0, file.length);
    }

    /** The class file of {@code public class name extends parent { public name(Object[] ignored) {} }}. */
    private static byte[] subclass(String name, String parent) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeInt(0xCAFEBABE);
            writeShorts(out, 0, JAVA_11, 11);
            // Constants 1 to 6.
            for (String text : new String[] {name, parent, "<init>", "()V", "([Ljava/lang/Object;)V", "Code"}) {
                out.writeByte(UTF8);
                out.writeUTF(text.replace('.', '/'));
            }
            // Constants 7 to 10: this class, its parent, and the parent's constructor.
            writeConstant(out, CLASS, 1);
            writeConstant(out, CLASS, 2);
            writeConstant(out, NAME_AND_TYPE, 3, 4);
            writeConstant(out, METHOD, 8, 9);
            // No interfaces, no fields, and one method with one attribute.
            writeShorts(out, PUBLIC, 7, 8, 0, 0, 1, PUBLIC, 3, 5, 1, 6);
            // aload_0, invokespecial 10, return.
            byte[] code = {0x2A, (byte) 0xB7, 0, 10, (byte) 0xB1};
            out.writeInt(12 + code.length);
            writeShorts(out, 1, 2);
            out.writeInt(code.length);
            out.write(code);
            // No handlers, and no further attributes of the code or the class.
            writeShorts(out, 0, 0, 0);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void writeConstant(DataOutputStream out, int tag, int... references) throws IOException {
        out.writeByte(tag);
        writeShorts(out, references);
    }

    private static void writeShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
