package rs.nd4j.onnx.operators;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import rs.nd4j.onnx.file.Refusal;
import rs.nd4j.onnx.ir.Indexing;
import rs.nd4j.onnx.ir.Primitive;
import rs.nd4j.onnx.ir.Shaping;
import rs.nd4j.onnx.ir.Size;
import rs.nd4j.onnx.ir.Tensor;

/** A term of an Einstein sum: a tensor with a letter for each axis. Terms are contracted in pairs, from the left. */
final class Einsum {
    /** The axes that an ellipsis stands for are numbered from the right, with letters that no equation has. */
    private static final char LAST_BROADCAST_AXIS = '\u0100';

    private final Tensor tensor;
    private final String letters;

    private Einsum(Tensor tensor, String letters) {
        this.tensor = tensor;
        this.letters = letters;
    }

    static Tensor lower(String equation, List<Tensor> inputs) {
        String[] sides = equation.replace(" ", "").split("->", -1);
        String[] written = sides[0].split(",", -1);
        Refusal.unless(
                sides.length <= 2 && written.length == inputs.size(),
                "the equation \"%s\" is not one of %d inputs",
                equation,
                inputs.size());
        List<String> terms = new ArrayList<>();
        int broadcastRank = 0;
        for (int i = 0; i < written.length; i++) {
            int unnamed = inputs.get(i).rank() - written[i].replace("...", "").length();
            terms.add(expand(written[i], unnamed));
            Refusal.unless(
                    terms.get(i).length() == inputs.get(i).rank(), "\"%s\" does not fit %s", written[i], inputs.get(i));
            broadcastRank = Math.max(broadcastRank, unnamed);
        }
        String all = String.join("", terms);
        String output = expand(sides.length == 2 ? sides[1] : implicitOutput(all), broadcastRank);
        Refusal.unless(
                output.equals(among(distinct(output), all)), "the equation \"%s\" has an impossible output", equation);
        Einsum result = new Einsum(inputs.get(0), terms.get(0)).withoutRepeats();
        for (int i = 1; i < terms.size(); i++) {
            String needed = output + String.join("", terms.subList(i + 1, terms.size()));
            result = result.times(new Einsum(inputs.get(i), terms.get(i)).withoutRepeats(), needed);
        }
        return result.keeping(output).arranged(output);
    }

    private static String expand(String term, int unnamed) {
        Refusal.unless(term.matches("[a-zA-Z]*(\\.\\.\\.)?[a-zA-Z]*"), "\"%s\" is no term of an equation", term);
        return term.replace(
                "...", text(IntStream.range(0, unnamed).map(axis -> LAST_BROADCAST_AXIS + unnamed - 1 - axis)));
    }

    private static String implicitOutput(String all) {
        return "..."
                + text(all.chars()
                        .filter(it -> it < LAST_BROADCAST_AXIS && all.indexOf(it) == all.lastIndexOf(it))
                        .sorted());
    }

    private Einsum withoutRepeats() {
        for (char letter : letters.toCharArray()) {
            int first = letters.indexOf(letter);
            int last = letters.lastIndexOf(letter);
            if (first != last) {
                int[] others = IntStream.range(0, letters.length())
                        .filter(axis -> axis != first && axis != last)
                        .toArray();
                Tensor moved = Shaping.permute(
                        tensor,
                        IntStream.concat(IntStream.of(first, last), IntStream.of(others))
                                .toArray());
                Tensor counter = tensor.program.iota(tensor.size(first));
                Tensor diagonal = Indexing.gatherAt(moved, Shaping.stack(List.of(counter, counter), 1));
                return new Einsum(diagonal, letter + text(IntStream.of(others).map(letters::charAt))).withoutRepeats();
            }
        }
        return this;
    }

    /** Summed over all other letters. */
    private Einsum keeping(String needed) {
        int[] summed = outside(letters, needed).chars().map(letters::indexOf).toArray();
        return new Einsum(tensor.reduce(Primitive.SUM, false, summed), among(letters, needed));
    }

    private Einsum times(Einsum other, String needed) {
        Einsum a = keeping(needed + other.letters);
        Einsum b = other.keeping(needed + letters);
        String batch = among(among(a.letters, b.letters), needed);
        String summed = outside(among(a.letters, b.letters), needed);
        String rows = outside(a.letters, b.letters);
        String columns = outside(b.letters, a.letters);
        Tensor product = ProductOperators.matmul(a.matrices(batch, rows, summed), b.matrices(batch, summed, columns));
        Size[] shape = Size.joined(product.shape(0, batch.length()), a.sizes(rows), b.sizes(columns));
        return new Einsum(product.reshape(shape), batch + rows + columns);
    }

    private Tensor matrices(String batch, String rows, String columns) {
        Size[] matrix = {Size.product(sizes(rows)), Size.product(sizes(columns))};
        return arranged(batch + rows + columns).reshape(Size.joined(sizes(batch), matrix));
    }

    private Tensor arranged(String order) {
        return Shaping.permute(tensor, order.chars().map(letters::indexOf).toArray());
    }

    private Size[] sizes(String some) {
        return some.chars()
                .mapToObj(letter -> tensor.size(letters.indexOf(letter)))
                .toArray(Size[]::new);
    }

    private static String among(String some, String others) {
        return text(some.chars().filter(letter -> others.indexOf(letter) >= 0));
    }

    private static String outside(String some, String others) {
        return text(some.chars().filter(letter -> others.indexOf(letter) < 0));
    }

    private static String distinct(String some) {
        return text(some.chars().distinct());
    }

    private static String text(IntStream letters) {
        int[] codes = letters.toArray();
        return new String(codes, 0, codes.length);
    }
}
