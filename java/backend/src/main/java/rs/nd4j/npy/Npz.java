package rs.nd4j.npy;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Reads NumPy's .npz format: a ZIP archive of .npy files, compressed or not. */
public final class Npz {
    private static final String SUFFIX = ".npy";

    /** The most that the deflate format can expand one byte to. */
    private static final long MAX_INFLATION = 1032;

    private Npz() {}

    /** The arrays by name, in the archive's order. */
    public static Map<String, INDArray> read(File file) throws IOException {
        Map<String, INDArray> arrays = new LinkedHashMap<>();
        try (ZipFile archive = new ZipFile(file)) {
            for (ZipEntry entry : Collections.list(archive.entries())) {
                String name = entry.getName();
                if (name.endsWith(SUFFIX)) {
                    arrays.put(name.substring(0, name.length() - SUFFIX.length()), read(file, archive, entry));
                }
            }
            if (arrays.isEmpty() && archive.size() > 0) {
                throw new ZipException("it holds no " + SUFFIX + " files");
            }
        } catch (ZipException | EOFException e) {
            throw MalformedNpyException.refusal(file + " as a .npz archive", e);
        }
        return arrays;
    }

    private static INDArray read(File file, ZipFile archive, ZipEntry entry) throws IOException {
        // An archive can claim any size for an entry, so bound it by what the file could really hold.
        long stored = Math.min(entry.getCompressedSize(), file.length());
        long size = Math.min(entry.getSize(), entry.getMethod() == ZipEntry.STORED ? stored : stored * MAX_INFLATION);
        try (CheckedInputStream in = new CheckedInputStream(archive.getInputStream(entry), new CRC32())) {
            INDArray array = Npy.read(in, size);
            in.transferTo(OutputStream.nullOutputStream());
            if (in.getChecksum().getValue() != entry.getCrc()) {
                throw new MalformedNpyException("its checksum is wrong");
            }
            return array;
        } catch (MalformedNpyException | ZipException | EOFException e) {
            throw MalformedNpyException.refusal(entry.getName() + " in " + file, e);
        }
    }
}
