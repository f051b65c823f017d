package rs.nd4j.call;

/** The two words of a counter-based generator, which an op that draws numbers reads and advances. */
public interface RandomState {
    long root();

    long node();

    void setRoot(long root);

    void setNode(long node);
}
