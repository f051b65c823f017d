package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import rs.nd4j.onnx.file.NodeProto;
import rs.nd4j.onnx.file.Refusal;

/** Puts each node after those that it reads. Files should be in that order, and edited ones often are not. */
final class NodeOrder {
    private NodeOrder() {}

    static List<NodeProto> sorted(List<NodeProto> nodes) {
        Map<String, Integer> writers = new HashMap<>();
        List<List<Integer>> readers = new ArrayList<>();
        for (NodeProto node : nodes) {
            for (String output : node.outputs) {
                Refusal.unless(
                        output.isEmpty() || writers.put(output, readers.size()) == null,
                        "\"%s\" is computed twice",
                        output);
            }
            readers.add(new ArrayList<>());
        }
        int[] awaited = new int[nodes.size()];
        Queue<Integer> ready = new PriorityQueue<>();
        for (int reader = 0; reader < nodes.size(); reader++) {
            for (String name : nodes.get(reader).reads()) {
                if (writers.containsKey(name)) {
                    readers.get(writers.get(name)).add(reader);
                    awaited[reader]++;
                }
            }
            if (awaited[reader] == 0) {
                ready.add(reader);
            }
        }
        List<NodeProto> sorted = new ArrayList<>();
        while (!ready.isEmpty()) {
            int next = ready.remove();
            sorted.add(nodes.get(next));
            readers.get(next).stream().filter(reader -> --awaited[reader] == 0).forEach(ready::add);
        }
        for (int node = 0; node < nodes.size(); node++) {
            Refusal.unless(awaited[node] == 0, "its nodes form a cycle, on which %s depends", nodes.get(node));
        }
        return sorted;
    }
}
