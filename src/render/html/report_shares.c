/* A bar for each window name's share of the run. It is plain markup, so it needs no script. */
#include "base/extremes.h"
#include "render/html/report_cells.h"
#include "render/html/report_parts.h"
#include "render/window_tree.h"

#include <math.h>

#define MAX_BARS 20

/* In percent of the track, which stands for the run's energy. */
static double place_of(double share)
{
    return 100 * confined(share, 0, 1);
}

static void add_track(const struct tree_row *row, struct text *out)
{
    text_add(out, "<span class=\"track\">");
    if (isfinite(row->share))
        text_printf(out, "<span class=\"bar\" style=\"width:%.2f%%\"></span>",
                    place_of(row->share));
    if (isfinite(row->share + row->share_uncertainty))
        text_printf(out, "<span class=\"whisker\" style=\"left:%.2f%%;right:%.2f%%\"></span>",
                    place_of(row->share - row->share_uncertainty),
                    100 - place_of(row->share + row->share_uncertainty));
    text_add(out, "</span>");
}

/* What must be known of a figure, in a word or two. The table says more. */
static void add_marks(const struct window_summary *window, struct text *out)
{
    struct text marks = {0};
    if (window && window->method != WINDOW_CURVE)
        text_add(&marks, window_method_name(window->method));
    if (window && *window_caveat(window).text)
        text_add(next_remark(&marks), "incomplete");
    html_element(out, "span", window && is_doubtful(window) ? "marks warning" : "marks",
                 text_string(&marks));
    text_free(&marks);
}

static void add_row(const struct tree_row *row, struct text *out)
{
    const struct total *total = &row->total;
    text_add(out, "<li");
    html_attribute(out, "class", row->window ? window_method_name(row->window->method) : "outside");
    if (row->window)
        html_attribute(out, "data-pick", row->name);
    text_printf(out, " style=\"--depth:%zu\">", row->depth);
    html_element(out, "span", "name", row->name);
    add_track(row, out);
    html_element(out, "span", "share", share_label(row->share).text);
    html_element(out, "span", "energy",
                 uncertain_energy_label(total->energy_j, total->uncertainty_j).text);
    add_marks(row->window, out);
    text_add(out, "</li>\n");
}

void add_share_section(const struct summary *summary, struct text *out)
{
    if (summary->windows.count == 0 || !(summary->total.energy_j > 0))
        return;
    struct window_tree tree;
    out->failed |= !window_tree_build(summary, MAX_BARS, &tree);
    html_section_begin(out, "shares",
                       summary->estimated ? "Estimated energy by window" : "Energy by window");
    text_add(out, "<ul class=\"shares\">\n");
    for (size_t i = 0; i < tree.rows.count; i++)
        add_row(&tree.rows.items[i], out);
    text_add(out, "</ul>\n");
    html_element(out, "p", "remark",
                 "A bar is a share of the run's energy, and its whisker is the ±. A name includes "
                 "those indented under it, and others may overlap it in time.");
    add_method_legend(&tree, out);
    add_left_out(out, tree.omitted, "window names");
    html_section_end(out);
    window_tree_free(&tree);
}
