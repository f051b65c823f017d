package rs.nd4j.random;

import java.util.Arrays;
import org.bytedeco.javacpp.Pointer;
import rs.nd4j.call.RandomState;

/**
 * nd4j-native's counter-based generator: the same seed gives the same numbers, bit for bit. Single values are drawn
 * here and arrays in Rust, from one shared state. ND4J gives each thread its own instance.
 */
public final class RustRandom extends ArrayRandom implements RandomState {
    /** Sign-extended, because nd4j-native mixes it in as a Java {@code int}. */
    private static final long SEED_MIX = 0xFFFF_FFFF_DEAD_BEEFL;

    private static final long NODE_IN_PLACE_OF_ZERO = 1_298_567_341L;
    private static final int FRACTION_BITS = 23;

    private long seed;
    private long root;
    private long node;
    private double spareGaussian = Double.NaN;

    /** A generator seeded from the clock. */
    public RustRandom() {
        setSeed(System.currentTimeMillis());
    }

    /**
     * The constructor that ND4J's {@code RandomFactory} looks for.
     *
     * @param seed the seed
     * @param bufferSize ignored, since no numbers are buffered
     */
    public RustRandom(long seed, long bufferSize) {
        setSeed(seed);
    }

    @Override
    public long root() {
        return root;
    }

    @Override
    public void setRoot(long root) {
        this.root = root;
    }

    @Override
    public long node() {
        return node;
    }

    @Override
    public void setNode(long node) {
        this.node = node;
    }

    @Override
    public void setSeed(long seed) {
        this.seed = seed;
        spareGaussian = Double.NaN;
        setStates(seed, seed ^ SEED_MIX);
    }

    @Override
    public void setSeed(int seed) {
        setSeed((long) seed);
    }

    @Override
    public void setSeed(int[] seed) {
        setSeed(Arrays.hashCode(seed));
    }

    @Override
    public long getSeed() {
        return seed;
    }

    @Override
    public void reSeed() {
        setSeed(System.currentTimeMillis());
    }

    @Override
    public void reSeed(long seed) {
        setSeed(seed);
    }

    /** A root of zero means "take the clock", so seed 0 never repeats. */
    @Override
    public void setStates(long root, long node) {
        setRoot(root == 0 ? System.currentTimeMillis() : root);
        setNode(node == 0 ? NODE_IN_PLACE_OF_ZERO : node);
    }

    @Override
    public long rootState() {
        return root;
    }

    @Override
    public long nodeState() {
        return node;
    }

    /** Never negative. */
    @Override
    public int nextInt() {
        int bits = nextBits();
        return bits >= 0 ? bits : Integer.remainderUnsigned(bits, Integer.MAX_VALUE);
    }

    @Override
    public int nextInt(int bound) {
        if (bound < 1) {
            throw new IllegalArgumentException("The bound of a random integer must be positive, but is " + bound);
        }
        if (Integer.bitCount(bound) == 1) {
            return (int) ((long) bound * nextInt() >> 31);
        }
        // Draws from the last, incomplete run of `bound` values would favour small results.
        long unbiased = (1L << 31) / bound * bound;
        int draw = nextInt();
        while (draw >= unbiased) {
            draw = nextInt();
        }
        return draw % bound;
    }

    @Override
    public int nextInt(int origin, int bound) {
        return origin + nextInt(bound - origin);
    }

    /** Never negative. */
    @Override
    public long nextLong() {
        long low = Integer.toUnsignedLong(bitsAt(1L << 32));
        long bits = (long) nextBits() << 32 | low;
        return bits >= 0 ? bits : Long.remainderUnsigned(bits, Long.MAX_VALUE);
    }

    @Override
    public boolean nextBoolean() {
        return nextInt() % 2 == 0;
    }

    @Override
    public void nextBytes(byte[] bytes) {
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (nextBits() >>> 24);
        }
    }

    @Override
    public float nextFloat() {
        return (nextBits() >>> (Integer.SIZE - FRACTION_BITS)) / (float) (1 << FRACTION_BITS);
    }

    /** Has only the precision of a float. */
    @Override
    public double nextDouble() {
        return nextFloat();
    }

    /** The Box-Muller transform, which yields two values at a time. */
    @Override
    public double nextGaussian() {
        if (!Double.isNaN(spareGaussian)) {
            double spare = spareGaussian;
            spareGaussian = Double.NaN;
            return spare;
        }
        double uniform;
        double angle;
        do {
            uniform = nextDouble();
            angle = 2 * Math.PI * nextDouble();
        } while (uniform == 0);
        double radius = Math.sqrt(-2 * Math.log(uniform));
        spareGaussian = radius * Math.sin(angle);
        return radius * Math.cos(angle);
    }

    /**
     * Points at nothing, as the state lives on the Java heap. Given null, nd4j-api's distributions would draw each
     * element in Java, and leave nd4j-native's stream.
     */
    @Override
    public Pointer getStatePointer() {
        return new Pointer();
    }

    @Override
    public long getPosition() {
        return 0;
    }

    /** A single value is element 1 of the current state's stream; the state then moves on. */
    private int nextBits() {
        int bits = bitsAt(1);
        int low = (int) node;
        int mixed = low ^ (int) (node >>> 32);
        long nextLow = Integer.toUnsignedLong(Integer.rotateLeft(low, 26) ^ mixed ^ (mixed << 9));
        node = (long) Integer.rotateLeft(mixed, 13) << 32 | nextLow;
        return bits;
    }

    private int bitsAt(long index) {
        long a = root | (index + 2) * (node + 24_243_287);
        long b = node ^ (index + 2) * (a + 723_829);
        return Integer.rotateLeft((int) (a ^ b) * 0x9E37_79BB, 5) * 5;
    }
}
