package rs.nd4j.ffi;

/** The tables of ops. Names and numbers are unique only within one. */
public enum Table {
    CUSTOM("Custom"),
    INTERNAL("Internal"),
    SCALAR("Scalar"),
    SCALAR_BOOL("ScalarBool"),
    TRANSFORM_SAME("TransformSame"),
    TRANSFORM_STRICT("TransformStrict"),
    TRANSFORM_FLOAT("TransformFloat"),
    TRANSFORM_BOOL("TransformBool"),
    TRANSFORM_ANY("TransformAny"),
    PAIRWISE("Pairwise"),
    PAIRWISE_BOOL("PairwiseBool"),
    BROADCAST("Broadcast"),
    BROADCAST_BOOL("BroadcastBool"),
    REDUCE_SAME("ReduceSame"),
    REDUCE_FLOAT("ReduceFloat"),
    REDUCE_BOOL("ReduceBool"),
    REDUCE_LONG("ReduceLong"),
    INDEX_REDUCE("IndexReduce"),
    SUMMARY_STATS("SummaryStats"),
    REDUCE3("Reduce3"),
    RANDOM("Random");

    private final String label;

    Table(String label) {
        this.label = label;
    }

    /** The table's name in Rust, which also starts the name of the class that holds its natives. */
    String label() {
        return label;
    }
}
