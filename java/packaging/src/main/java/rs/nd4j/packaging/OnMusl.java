package rs.nd4j.packaging;

import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs an op in a process that looks as one does on Alpine: it has mapped a file with the name of musl's loader. */
public final class OnMusl {
    private OnMusl() {}

    public static void main(String[] arguments) throws IOException {
        Path loader = Files.write(Path.of("ld-musl-x86_64.so.1"), new byte[1]);
        try (FileChannel file = FileChannel.open(loader)) {
            MappedByteBuffer mapping = file.map(FileChannel.MapMode.READ_ONLY, 0, 1);
            FirstOp.main(arguments);
            Reference.reachabilityFence(mapping);
        }
    }
}
