package rs.nd4j.examples;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.custom.Roll;
import org.nd4j.linalg.api.ops.impl.transforms.custom.IsNumericTensor;
import org.nd4j.linalg.factory.Nd4j;

/** Calls ops through their classes and by name. */
final class FiveOps {
    private FiveOps() {}

    static void show() {
        INDArray row = Nd4j.createFromArray(0, 1, 2, 3, 4);
        print("roll of 0..4 by 3", Nd4j.exec(new Roll(row, 3))[0]);

        INDArray image = Nd4j.createFromArray(1, 2, 3, 4).reshape(1, 2, 2, 1);
        INDArray enlarged = call("resize_nearest_neighbor", image, Nd4j.createFromArray(2, 4));
        print("resize_nearest_neighbor of 2x2 to 2x4", enlarged.reshape(2, 4));

        print("is_numeric_tensor of integers", Nd4j.exec(new IsNumericTensor(row))[0]);
        print("is_numeric_tensor of text", Nd4j.exec(new IsNumericTensor(Nd4j.create("one", "two")))[0]);

        INDArray list = call("create_list");
        call("write_list", list, Nd4j.createFromArray(new int[][] {{1, 2}}), Nd4j.scalar(0));
        call("write_list", list, Nd4j.createFromArray(new int[][] {{3, 4}, {5, 6}}), Nd4j.scalar(1));
        print("size_list after two writes", call("size_list", list));
        print("tensorarrayconcatv3 of that list", call("tensorarrayconcatv3", list));
        list.close();
    }

    private static INDArray call(String op, INDArray... inputs) {
        return Nd4j.exec(new DynamicCustomOp(op, inputs, null))[0];
    }

    private static void print(String label, INDArray result) {
        String values = result.toString().replaceAll("\\s+", " ").replace("[ ", "[");
        System.out.printf("  %-40s %s%n", label, values);
    }
}
