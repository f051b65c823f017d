package rs.nd4j.packaging;

import org.nd4j.linalg.factory.Nd4j;

/** The least that loads the library and uses it, under any version of nd4j-api. */
public final class FirstOp {
    private FirstOp() {}

    public static void main(String[] arguments) {
        System.out.println("Sum: " + Nd4j.ones(2, 3).sumNumber());
    }
}
