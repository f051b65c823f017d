package rs.nd4j.onnx.ir;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.collections4.trie.PatriciaTrie;

/**
 * A trie that remembers what was looked up since its last change. Each call of a graph has SameDiff look up every
 * variable three times, which is slow in a trie of names with beginnings as long and alike as those of exporters.
 */
@SuppressWarnings("serial") // Neither a graph nor its variables are serializable.
final class CachingTrie<V> extends PatriciaTrie<V> {
    private volatile Map<Object, V> found = new ConcurrentHashMap<>();
    private volatile int modCountOfFound;

    @Override
    public V get(Object key) {
        if (modCountOfFound != modCount) {
            found = new ConcurrentHashMap<>();
            modCountOfFound = modCount;
        }
        if (key == null) {
            return null;
        }
        V known = found.get(key);
        return known != null ? known : found.computeIfAbsent(key, super::get);
    }

    @Override
    public boolean containsKey(Object key) {
        return get(key) != null;
    }
}
