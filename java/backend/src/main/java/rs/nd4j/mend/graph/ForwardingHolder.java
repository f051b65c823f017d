package rs.nd4j.mend.graph;

import java.util.Collection;
import org.nd4j.autodiff.samediff.ArrayHolder;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Stands in front of the holder of a graph's variables, to learn what SameDiff is about to do with the graph. */
abstract class ForwardingHolder implements ArrayHolder {
    final ArrayHolder holder;

    ForwardingHolder(ArrayHolder holder) {
        this.holder = holder;
    }

    @Override
    public boolean hasArray(String name) {
        return holder.hasArray(name);
    }

    @Override
    public INDArray getArray(String name) {
        return holder.getArray(name);
    }

    @Override
    public void setArray(String name, INDArray array) {
        holder.setArray(name, array);
    }

    @Override
    public INDArray removeArray(String name) {
        return holder.removeArray(name);
    }

    @Override
    public int size() {
        return holder.size();
    }

    @Override
    public void initFrom(ArrayHolder other) {
        holder.initFrom(other);
    }

    @Override
    public Collection<String> arrayNames() {
        return holder.arrayNames();
    }

    @Override
    public void rename(String from, String to) {
        holder.rename(from, to);
    }
}
