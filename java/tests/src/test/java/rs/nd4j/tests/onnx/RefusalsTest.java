package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import onnx.Onnx;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.factory.Nd4j;
import rs.nd4j.models.ModelBuilder;
import rs.nd4j.onnx.OnnxImport;
import rs.nd4j.onnx.OnnxImportException;

/** What cannot be imported is refused at load, with its cause. */
class RefusalsTest {
    @TempDir
    Path folder;

    private static ModelBuilder model(String... nodes) {
        return new ModelBuilder().input("x", DataType.FLOAT, -1, 3).nodes(nodes).outputs("y");
    }

    private static void assertRefused(Executable load, String... phrases) {
        String message = assertThrows(OnnxImportException.class, load).getMessage();
        Arrays.stream(phrases).forEach(phrase -> assertTrue(message.contains(phrase), phrase + " in " + message));
    }

    private Executable loading(byte[] content) {
        return () -> OnnxImport.load(Files.write(folder.resolve("model.onnx"), content));
    }

    @Test
    void oneMessageListsEveryUnsupportedPartWithItsNode() {
        ModelBuilder model = model(
                "a <- Loop x",
                "b <- com.microsoft.FastGelu a",
                "c <- Relu b sharpness=2",
                "d <- Pad x absent",
                "e <- Softmax x axis=5",
                "y <- Gelu x approximate=sigmoid");
        model.graph.getNodeBuilder(0).setName("/decoder/Loop");
        assertRefused(
                () -> Imports.load(model),
                "Loop: the operator is not supported: node \"/decoder/Loop\"",
                "com.microsoft.FastGelu: the operator is not supported: the node that gives [b]",
                "Relu: the attributes [sharpness] are not supported",
                "nothing gives \"absent\"",
                "FLOAT[?, 3] has no axis 5",
                "its approximate is \"sigmoid\"");
    }

    @Test
    void unknownOpsetsAndTypes() {
        assertRefused(
                () -> Imports.load(new ModelBuilder(99)
                        .input("x", DataType.FLOAT)
                        .nodes("y <- Neg x")
                        .outputs("y")),
                "opset 99");
        assertRefused(() -> Imports.load(model("y <- Cast x to=8")), "the type STRING is not supported");
    }

    @Test
    void foreignFiles() {
        assertRefused(loading(new byte[0]), "model.onnx", "it is empty");
        assertRefused(
                loading("version https://git-lfs.github.com/spec/v1\nsize 9\n".getBytes(StandardCharsets.UTF_8)),
                "git lfs pull");
        assertRefused(loading("<!DOCTYPE html><html></html>".getBytes(StandardCharsets.UTF_8)), "no ONNX model");
        assertRefused(loading(Nd4j.toNpyByteArray(Nd4j.ones(9))), "no ONNX model");
        assertRefused(() -> OnnxImport.load(folder), "it is a folder");
    }

    @Test
    void aFileThatIsCutAnywhere() {
        byte[] whole = model("y <- Add x w").weight("w", Nd4j.ones(3)).content();
        for (int length = 1; length < whole.length; length++) {
            assertRefused(loading(Arrays.copyOf(whole, length)), "cut short");
        }
    }

    @Test
    void cyclesAndEndlessFunctions() {
        assertRefused(() -> Imports.load(model("a <- Add x y", "y <- Neg a")), "cycle");
        assertRefused(() -> Imports.load(model("y <- Neg x", "y <- Abs x")), "\"y\" is computed twice");
        ModelBuilder recursive = model("y <- local.F x");
        ModelsTest.function(recursive, "F")
                .addNode(ModelBuilder.node("a <- local.F in"))
                .addNode(ModelBuilder.node("out <- local.F in"));
        assertRefused(() -> Imports.load(recursive), "nest more than 64 deep");
    }

    @Test
    void absurdSizes() {
        ModelBuilder claims = model("y <- Add x w").weight("w", Nd4j.ones(3));
        claims.graph.getInitializerBuilder(0).addDims(1L << 40);
        assertRefused(() -> Imports.load(claims), "weight \"w\"", "bytes of data, and it has 12");
        assertRefused(
                () -> Imports.load(model("y <- ConstantOfShape s").integers("s", 1L << 25, 1L << 25)),
                "impossible tensor");
    }

    @Test
    void externalWeightsMustBeWholeAndInTheFolder() throws IOException {
        Path outside = Files.write(folder.resolve("private"), new byte[8]);
        Path inner = Files.createDirectory(folder.resolve("model"));
        Files.write(inner.resolve("short"), new byte[7]);
        Map<String, String> causes = new HashMap<>(Map.of(
                "../private",
                "outside the model's folder",
                outside.toString(),
                "outside the model's folder",
                "absent",
                "is missing",
                "short",
                "cut short"));
        // Windows lets few users make links.
        if (File.separatorChar == '/') {
            Files.createSymbolicLink(inner.resolve("link"), outside);
            causes.put("link", "a link that leaves");
        }
        causes.forEach((location, cause) -> assertRefused(
                () -> OnnxImport.load(Files.write(
                        inner.resolve("model.onnx"),
                        ModelsTest.withExternalWeights(location, 0).content())),
                cause));
        assertRefused(() -> Imports.load(ModelsTest.withExternalWeights("weights", 0)), "from a Path");
    }

    /** Each mutant is a graph or a refusal, and never another exception. */
    @Test
    void damagedModels() throws IOException {
        Random random = new Random(Long.getLong("fuzz.seed", 1));
        List<OperatorCase> cases = OperatorCase.all().collect(Collectors.toList());
        int[] outcomes = new int[2];
        for (int round = 0; round < Integer.getInteger("fuzz.rounds", 6000); round++) {
            OperatorCase example = cases.get(round % cases.size());
            ModelBuilder model = example.build(random.nextBoolean(), DataType.FLOAT, new HashMap<>());
            byte[] mutant = random.nextInt(3) == 0 ? flipBytes(model.content(), random) : rewire(model, cases, random);
            try {
                OnnxImport.load(new ByteArrayInputStream(mutant));
                outcomes[0]++;
            } catch (OnnxImportException refusal) {
                outcomes[1]++;
            } catch (RuntimeException failure) {
                throw new AssertionError("round " + round + ", of " + example + ": " + model.graph.getNode(0), failure);
            }
        }
        assertTrue(outcomes[0] > outcomes[1] / 10 && outcomes[1] > outcomes[0] / 10, Arrays.toString(outcomes));
    }

    private static byte[] flipBytes(byte[] content, Random random) {
        for (int flips = 1 + random.nextInt(3); flips > 0; flips--) {
            content[random.nextInt(content.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        }
        return content;
    }

    /** Keeps the encoding valid, and so reaches the rules. */
    private static byte[] rewire(ModelBuilder model, List<OperatorCase> cases, Random random) {
        long[] extremes = {0, 1, -1, 2, -3, 5, 33, 1L << 31, Long.MIN_VALUE, Long.MAX_VALUE};
        long extreme = extremes[random.nextInt(extremes.length)];
        Onnx.NodeProto.Builder node = model.graph.getNodeBuilder(0);
        int choice = random.nextInt(5);
        if (choice == 0 && node.getAttributeCount() > 0) {
            Onnx.AttributeProto.Builder attribute = node.getAttributeBuilder(random.nextInt(node.getAttributeCount()));
            attribute.setI(extreme);
            if (attribute.getIntsCount() > 0) {
                attribute.setInts(random.nextInt(attribute.getIntsCount()), extreme);
            }
        } else if (choice == 1 && node.getInputCount() > 0) {
            node.setInput(random.nextInt(node.getInputCount()), node.getInput(random.nextInt(node.getInputCount())));
        } else if (choice == 2 && node.getInputCount() > 0) {
            long[] values = LongStream.range(0, 1 + random.nextInt(4))
                    .map(i -> extremes[random.nextInt(extremes.length)])
                    .toArray();
            model.integers("odd", values);
            node.setInput(random.nextInt(node.getInputCount()), "odd");
        } else if (choice == 3 && node.getInputCount() > 0) {
            model.input(
                    "odd",
                    ModelBuilder.TYPES.get(1 + random.nextInt(7)),
                    random.longs(random.nextInt(6), -1, 4).toArray());
            node.setInput(random.nextInt(node.getInputCount()), "odd");
        } else {
            node.clearAttribute().setOpType(cases.get(random.nextInt(cases.size())).operator);
        }
        return model.content();
    }
}
