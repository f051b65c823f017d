package rs.nd4j.benchmark;

import java.util.List;
import java.util.Locale;

/** The results as SVG: a bar for each group's mean and a dot for each workload, on a logarithmic axis. */
final class Chart {
    private static final int WIDTH = 720;
    private static final int GROUP_NAMES = 125;

    /** Where a ratio of 1 lies. */
    private static final int LEVEL = 240;

    private static final int TOP = 56;
    private static final int ROW = 22;
    private static final int DECADE = 105;
    private static final int DECADES = 4;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String draw(List<Standing> standings) {
        int bottom = TOP + ROW * standings.size();
        Chart chart = new Chart();
        chart.add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", WIDTH, bottom + ROW);
        chart.add("  font-family='sans-serif' font-size='13' fill='#222'>");
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.add("<text x='12' y='22' font-size='15' font-weight='bold'>How many times faster nd4j-rust is</text>");
        chart.add("<text x='12' y='41' fill='#666'>Bars are geometric means, and dots are workloads</text>");
        for (int decade = 0, ratio = 1; decade <= DECADES; decade++, ratio *= 10) {
            chart.add("<path d='M%.0f %dV%d' stroke='#ddd'/>", position(ratio), TOP, bottom);
            chart.add("<text x='%.0f' y='%d' text-anchor='middle'>%dx</text>", position(ratio), bottom + 16, ratio);
        }
        for (int index = 0; index < standings.size(); index++) {
            int top = TOP + ROW * index;
            String peer = standings.get(index).peer;
            if (index == 0 || !peer.equals(standings.get(index - 1).peer)) {
                chart.add("<path d='M12 %dH%d' stroke='#999'/>", top, WIDTH - 12);
                chart.add("<text x='12' y='%d' font-weight='bold'>%s</text>", top + ROW / 2 + 4, peer);
            }
            chart.addRow(standings.get(index), top + ROW / 2);
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void addRow(Standing standing, int middle) {
        double mean = standing.geometricMean();
        add("<text x='%d' y='%d'>%s</text>", GROUP_NAMES, middle + 4, standing.group);
        add("<path d='M%d %dH%.1f' stroke='#f0a868' stroke-width='14'/>", LEVEL, middle, position(mean));
        for (double ratio : standing.ratios) {
            add("<circle cx='%.1f' cy='%d' r='2.5' fill-opacity='0.6'/>", position(ratio), middle);
        }
        add(
                "<text x='%d' y='%d' text-anchor='end' font-weight='bold'>%s</text>",
                WIDTH - 12, middle + 4, Tables.times(mean));
    }

    private static double position(double ratio) {
        return LEVEL + DECADE * Math.log10(ratio);
    }

    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
