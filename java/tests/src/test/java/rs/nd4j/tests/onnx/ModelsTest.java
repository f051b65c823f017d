package rs.nd4j.tests.onnx;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onnx.Onnx;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.listeners.records.LossCurve;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import rs.nd4j.Nd4jRust;
import rs.nd4j.models.Bert;
import rs.nd4j.models.ModelBuilder;
import rs.nd4j.models.ResNet;
import rs.nd4j.onnx.OnnxImport;

/** Whole models, and files as exporters write them. */
class ModelsTest {
    private static final INDArray PAIR = Nd4j.createFromArray(1f, -2f);

    @TempDir
    Path folder;

    private static ModelBuilder ofPair() {
        return new ModelBuilder().input("x", DataType.FLOAT, 2);
    }

    private static float[] run(SameDiff graph, String output) {
        return graph.outputSingle(Map.of("x", PAIR), output).toFloatVector();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("onnxRuntime")
    void anEncoderRunsFusedAtAnyBatchAndLength(boolean isQuantised) throws Exception {
        ModelBuilder model = Bert.TINY.build(isQuantised);
        SameDiff graph = Imports.load(model);
        assertArrayEquals(new long[] {-1, -1}, graph.getVariable("input_ids").placeholderShape());
        Peer.assertAgrees(model, graph, Bert.TINY.inputs(1, 5));
        Peer.assertAgrees(model, graph, Bert.TINY.inputs(3, 9));

        String plan = Nd4jRust.describePlan(graph, Bert.TINY.inputs(2, 4), "last_hidden_state");
        for (String step : List.of(
                "attention+mask(",
                "normalise_rows(",
                isQuantised ? "quantised_dense+bias+gelu(" : "dense+bias+gelu(")) {
            assertTrue(plan.contains("= " + step), plan);
        }
        assertEquals(isQuantised, plan.contains("= calibrate(") && plan.contains("= quantise("), plan);
    }

    /** With the lines that the docs show. */
    @Test
    @Tag("onnxRuntime")
    void aResNetClassifiesImagesOfAnySize() throws Exception {
        ModelBuilder resNet = ResNet.build();
        Path file = Files.write(folder.resolve("resnet18.onnx"), resNet.content());
        INDArray images = Nd4j.randn(DataType.FLOAT, 2, 3, 40, 33);
        SameDiff model = OnnxImport.load(file);
        INDArray logits = model.outputSingle(Map.of("pixel_values", images), "logits");
        assertArrayEquals(new long[] {2, 1000}, logits.shape());
        Peer.assertAgrees(resNet, model, Map.of("pixel_values", images));
    }

    @Test
    void aFineTunedModelLearnsAndCanBeSaved() throws IOException {
        SameDiff graph = Imports.load(Bert.TINY.build(false));
        List<SDVariable> weights = OnnxImport.makeTrainable(graph);
        assertEquals(18, weights.size(), weights::toString);
        Map<String, INDArray> before = weights.stream()
                .collect(Collectors.toMap(SDVariable::name, it -> it.getArr().dup()));

        // With no head, only the model's own weights can learn whether a sentence starts with an odd word.
        SDVariable logits =
                graph.sum("logits", graph.getVariable("last_hidden_state").mean(1), 1);
        graph.loss
                .sigmoidCrossEntropy("loss", graph.placeHolder("odd", DataType.FLOAT, -1), logits, null)
                .markAsLoss();
        graph.setTrainingConfig(TrainingConfig.builder()
                .updater(new Adam(0.02))
                .dataSetFeatureMapping("input_ids", "attention_mask")
                .dataSetLabelMapping("odd")
                .build());
        Map<String, INDArray> inputs = Bert.TINY.inputs(32, 4);
        INDArray odd = inputs.get("input_ids").getColumn(0).fmod(2).castTo(DataType.FLOAT);
        MultiDataSet examples = new MultiDataSet(
                new INDArray[] {inputs.get("input_ids"), inputs.get("attention_mask")}, new INDArray[] {odd});
        LossCurve losses =
                graph.fit(new SingletonMultiDataSetIterator(examples), 80).lossCurve();
        assertTrue(
                losses.meanLoss("loss", 0) > 0.5 && losses.lastMeanLoss("loss") < 0.05,
                losses.getLossValues()::toString);
        before.forEach((name, old) -> assertFalse(
                Arrays.equals(ModelBuilder.bytes(old), ModelBuilder.bytes(graph.getArrForVarName(name))), name));

        File file = folder.resolve("tuned.fb").toFile();
        graph.save(file, true);
        assertEquals(
                odd,
                SameDiff.load(file, true).outputSingle(inputs, "logits").gt(0).castTo(DataType.FLOAT));
    }

    @Test
    void aModelThatHasRunCanBeEdited() throws IOException {
        SameDiff graph = Imports.load(Bert.TINY.build(false));
        Map<String, INDArray> inputs = Bert.TINY.inputs(1, 5);
        INDArray states = graph.outputSingle(inputs, "last_hidden_state");
        graph.renameVariable("last_hidden_state", "states");
        assertFalse(graph.hasVariable("last_hidden_state"));
        graph.getVariable("states").neg("last_hidden_state");
        assertEquals(states.neg(), graph.outputSingle(inputs, "last_hidden_state"));
    }

    @Test
    void statisticsMasksAndScalarsAreNotTrained() throws IOException {
        ModelBuilder model = new ModelBuilder().input("x", DataType.FLOAT, 3, 2);
        Stream.of("gain", "offset", "mean", "variance")
                .forEach(name -> model.weight(name, Nd4j.ones(DataType.FLOAT, 2)));
        model.weight("mask", Nd4j.createFromArray(0, -Float.MAX_VALUE))
                .weight("two", Nd4j.scalar(2f))
                .nodes("a <- BatchNormalization x gain offset mean variance", "b <- Mul a two", "y <- Add b mask")
                .outputs("y");
        assertEquals(
                Set.of("gain", "offset"),
                OnnxImport.makeTrainable(Imports.load(model)).stream()
                        .map(SDVariable::name)
                        .collect(Collectors.toSet()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"a b", "/layer.0/Add_output_0", "größe·尺寸", "input:0", "onnx::Add_7", "a:b:1", "add", "sd_var"})
    void namesMayHoldAnyCharactersAndSurviveSaving(String name) throws IOException {
        ModelBuilder model = new ModelBuilder()
                .input(name, DataType.FLOAT, -1)
                .weight(name + name, PAIR)
                .outputs(name + ":2");
        model.graph
                .addNodeBuilder()
                .setOpType("Add")
                .addInput(name)
                .addInput(name + name)
                .addOutput("sum " + name);
        model.graph.addNodeBuilder().setOpType("Neg").addInput("sum " + name).addOutput(name + ":2");
        SameDiff graph = Imports.load(model);
        File file = folder.resolve("named.fb").toFile();
        graph.save(file, false);
        for (SameDiff either : List.of(graph, SameDiff.load(file, false))) {
            assertEquals(PAIR.mul(-2), either.outputSingle(Map.of(name, PAIR), name + ":2"));
        }
    }

    @Test
    void outputsMayBeInputsWeightsOrEachOtherAndNodesMayBeOutOfOrder() throws IOException {
        SameDiff graph = Imports.load(ofPair().weight("w", PAIR.mul(3))
                .nodes("b <- Identity a", "a <- Neg x", "c <- Neg x")
                .outputs("x", "w", "a", "b", "c"));
        assertArrayEquals(new float[] {1, -2}, run(graph, "x"));
        assertArrayEquals(new float[] {3, -6}, run(graph, "w"));
        Stream.of("a", "b", "c").forEach(name -> assertArrayEquals(new float[] {-1, 2}, run(graph, name)));
    }

    @Test
    void weightsMayBeListedAsInputsAndStoredAsNumbers() throws IOException {
        ModelBuilder model = ofPair().input("w", DataType.FLOAT, 2)
                .nodes("b <- Cast bytes to=1", "y <- Sum x w b")
                .outputs("y");
        model.graph.addInitializer(
                ModelBuilder.tensor("w", PAIR).addFloatData(10).addFloatData(20));
        model.graph.addInitializer(ModelBuilder.tensor("bytes", PAIR.castTo(DataType.INT8))
                .addInt32Data(-100)
                .addInt32Data(100));
        SameDiff graph = Imports.load(model);
        assertEquals(List.of("x"), graph.inputs());
        assertArrayEquals(new float[] {-89, 118}, run(graph, "y"));
    }

    @Test
    void weightsMayLieInOtherFilesOfTheFolder() throws IOException {
        Files.write(
                Files.createDirectory(folder.resolve("data")).resolve("weights"),
                ModelBuilder.bytes(Nd4j.createFromArray(0f, 5f, 7f)));
        Path file = Files.write(
                folder.resolve("model.onnx"),
                withExternalWeights("data/weights", 4).content());
        assertArrayEquals(new float[] {6, 5}, run(OnnxImport.load(file), "y"));
    }

    static ModelBuilder withExternalWeights(String location, long offset) {
        ModelBuilder model = ofPair().nodes("y <- Add x w").outputs("y");
        Onnx.TensorProto.Builder weights =
                ModelBuilder.tensor("w", PAIR).setDataLocation(Onnx.TensorProto.DataLocation.EXTERNAL);
        weights.addExternalDataBuilder().setKey("location").setValue(location);
        weights.addExternalDataBuilder().setKey("offset").setValue(Long.toString(offset));
        model.graph.addInitializer(weights);
        return model;
    }

    @Test
    void functionsNestAndPassOnTheirAttributes() throws IOException {
        ModelBuilder model = ofPair().nodes("y <- local.Twice x slope=0.5").outputs("y");
        Onnx.NodeProto.Builder leaky = ModelBuilder.node("out <- LeakyRelu in");
        leaky.addAttributeBuilder().setName("alpha").setRefAttrName("slope");
        function(model, "Once").addInput("unused").addNode(leaky);
        Onnx.FunctionProto.Builder twice = function(model, "Twice");
        for (String line : List.of("x <- local.Once in", "out <- local.Once x")) {
            twice.addNodeBuilder()
                    .mergeFrom(ModelBuilder.node(line).build())
                    .addAttributeBuilder()
                    .setName("slope")
                    .setRefAttrName("slope");
        }
        assertArrayEquals(new float[] {1, -0.5f}, run(Imports.load(model), "y"));
    }

    /** From {@code in} to {@code out}. */
    static Onnx.FunctionProto.Builder function(ModelBuilder model, String name) {
        return model.model
                .addFunctionsBuilder()
                .setDomain("local")
                .setName(name)
                .addInput("in")
                .addOutput("out");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void aConditionOnFixedSizesChoosesItsBranch(int length) throws IOException {
        ModelBuilder model = ofPair().integers("length", length)
                .nodes("shape <- Shape x", "fits <- Equal shape length")
                .outputs("y");
        Onnx.NodeProto.Builder choice = ModelBuilder.node("y <- If fits");
        choice.addAttributeBuilder()
                .setName("then_branch")
                .setG(new ModelBuilder().nodes("z <- Neg x").outputs("z").graph);
        choice.addAttributeBuilder()
                .setName("else_branch")
                .setG(new ModelBuilder().nodes("z <- Abs x").outputs("z").graph);
        model.graph.addNode(choice);
        assertArrayEquals(new float[] {length == 2 ? -1 : 1, 2}, run(Imports.load(model), "y"));
    }

    @Test
    void anInputOfAnotherShapeAndAnIndexOutOfRangeAreRefused() throws IOException {
        SameDiff graph = Imports.load(new ModelBuilder()
                .input("x", DataType.FLOAT, -1, 2)
                .input("index", DataType.INT64)
                .nodes("y <- Gather x index axis=1")
                .outputs("y"));
        BiFunction<long[], Long, INDArray> run =
                (shape, index) -> graph.outputSingle(Map.of("x", Nd4j.ones(shape), "index", Nd4j.scalar(index)), "y");
        assertEquals(Nd4j.ones(5), run.apply(new long[] {5, 2}, -2L));
        for (long[] shape : new long[][] {{5, 3}, {5, 1}}) {
            String message = assertThrows(RuntimeException.class, () -> run.apply(shape, 0L))
                    .getMessage();
            assertTrue(message.contains("x/check of the declared shape"), message);
        }
        for (long index : new long[] {2, -3}) {
            assertThrows(RuntimeException.class, () -> run.apply(new long[] {5, 2}, index));
        }
    }

    @Test
    @SuppressWarnings("try")
    void aModelOutlivesTheWorkspaceInWhichItWasLoaded() throws IOException {
        SameDiff graph;
        try (MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace("onnx")) {
            graph = Imports.load(
                    ofPair().weight("w", PAIR).nodes("y <- Add x w").outputs("y"));
        }
        assertArrayEquals(new float[] {2, -4}, run(graph, "y"));
    }
}
