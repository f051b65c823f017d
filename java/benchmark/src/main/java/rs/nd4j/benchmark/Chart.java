package rs.nd4j.benchmark;

import java.util.List;
import java.util.Locale;

/** The results as SVG: a bar for each group's mean and a dot for each workload, on a logarithmic axis. */
final class Chart {
    private static final int WIDTH = 720;
    private static final int LEFT = 80;
    private static final int TOP = 56;
    private static final int ROW = 30;
    private static final int DECADE = 140;
    private static final int DECADES = 4;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String draw(Results results) {
        List<String> groups = results.groups();
        int bottom = TOP + ROW * groups.size();
        Chart chart = new Chart();
        chart.add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", WIDTH, bottom + ROW);
        chart.add("  font-family='sans-serif' font-size='13' fill='#222'>");
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.add("<text x='%d' y='22' font-size='15' font-weight='bold'>Times faster than nd4j-native</text>", LEFT);
        chart.add("<text x='%d' y='41' fill='#666'>Bars are geometric means, and dots are workloads</text>", LEFT);
        for (int decade = 0, ratio = 1; decade <= DECADES; decade++, ratio *= 10) {
            chart.add("<path d='M%.0f %dV%d' stroke='#ddd'/>", position(ratio), TOP, bottom);
            chart.add("<text x='%.0f' y='%d' text-anchor='middle'>%dx</text>", position(ratio), bottom + 18, ratio);
        }
        for (int index = 0; index < groups.size(); index++) {
            chart.addGroup(results, groups.get(index), TOP + ROW * index + ROW / 2);
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void addGroup(Results results, String group, int middle) {
        double mean = results.geometricMean(group);
        add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 12, middle + 4, group);
        add("<path d='M%d %dH%.1f' stroke='#f0a868' stroke-width='18'/>", LEFT, middle, position(mean));
        for (String workload : results.workloads(group)) {
            add("<circle cx='%.1f' cy='%d' r='3' fill-opacity='0.6'/>", position(results.ratio(workload)), middle);
        }
        add(
                "<text x='%d' y='%d' text-anchor='end' font-weight='bold'>%s</text>",
                WIDTH - 12, middle + 4, Tables.times(mean));
    }

    private static double position(double ratio) {
        return LEFT + DECADE * Math.log10(ratio);
    }

    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
