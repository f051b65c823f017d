package rs.nd4j.benchmark;

import java.io.IOException;

/** A process that keeps every core busy until its standard input ends. */
public final class BusyNeighbour {
    private BusyNeighbour() {}

    public static void main(String[] args) throws IOException {
        for (int core = 0; core < Runtime.getRuntime().availableProcessors(); core++) {
            Thread spinner = new Thread(() -> {
                while (!Thread.interrupted()) {
                    System.nanoTime();
                }
            });
            spinner.setDaemon(true);
            spinner.start();
        }
        System.in.readAllBytes();
    }
}
