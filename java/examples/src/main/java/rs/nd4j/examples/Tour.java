package rs.nd4j.examples;

import org.nd4j.linalg.factory.Nd4j;

/** What {@code ./gradlew run} shows. Nothing here names nd4j-rust: being on the classpath is enough. */
public final class Tour {
    private Tour() {}

    /** Names the backend, shows five ops and trains two networks. */
    public static void main(String[] args) {
        System.out.println("Backend: " + Nd4j.getBackend().getClass().getName());
        System.out.println(Nd4j.getBackend().buildInfo().strip());

        System.out.printf("%nFive ops%n");
        FiveOps.show();

        System.out.printf("%nA convolutional network on handwritten digits%n");
        DigitsNetwork.train();

        System.out.printf("%nA transformer that writes eight digits backwards%n");
        Transformer.show();
    }
}
