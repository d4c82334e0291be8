/* A run's table of window names, as a tree. Where there are too many, the largest are kept. */
#include "render/html/report_cells.h"
#include "render/html/report_parts.h"
#include "render/html/table.h"
#include "render/window_tree.h"
#include "render/work_phrases.h"

#include <math.h>

#define MAX_ROWS 300

/* What a name has beside its total. The time outside any window has none of it. */
struct name_details {
    double count;
    struct figures status;
    struct text work, slowdowns, remarks;
    const char *class_name;
};

static struct name_details details_of(const struct summary *summary,
                                      const struct window_summary *window)
{
    if (!window)
        return (struct name_details){NAN, .status.means[CLOCK_MHZ] = NAN, .class_name = "faint"};
    struct name_details details = {.count = (double)window->count, .status = mean_status(window)};
    for (size_t i = 0; i < window->work.count; i++)
        add_work_rates(next_remark(&details.work), summary, window, &window->work.items[i]);
    add_slowdowns(&details.slowdowns, details.status.throttle);
    if (window->method != WINDOW_CURVE)
        text_add(&details.remarks, window_method_name(window->method));
    struct label remarks[] = {window_caveat(window), concurrency_label(window),
                              above_idle_label(window)};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (*remarks[i].text)
            text_add(next_remark(&details.remarks), remarks[i].text);
    details.class_name = is_doubtful(window) ? "warning" : NULL;
    return details;
}

static void add_row(struct html_table *table, const struct summary *summary,
                    const struct tree_row *row)
{
    static const struct label blank = {""};
    const struct total *total = &row->total;
    struct name_details details = details_of(summary, row->window);
    double each_j = total->energy_j / details.count;
    html_table_add(
        table, details.class_name, row->window ? row->name : NULL,
        (struct html_cell[]){
            TEXT_CELL(row->name),
            NUMBER_CELL(row->window ? number_label(details.count) : blank, details.count),
            NUMBER_CELL(duration_label(total->duration_s), total->duration_s),
            NUMBER_CELL(energy_label(total->energy_j), total->energy_j),
            NUMBER_CELL(relative_label(total->uncertainty_j, total->energy_j),
                        total->uncertainty_j / total->energy_j),
            NUMBER_CELL(share_label(row->share), row->share),
            NUMBER_CELL(row->window ? energy_label(each_j) : blank, each_j),
            NUMBER_CELL(power_label(total->mean_power_w), total->mean_power_w),
            TEXT_CELL(text_string(&details.remarks)),
            TEXT_CELL(text_string(&details.work)),
            NUMBER_CELL(mean_label(&details.status, CLOCK_MHZ), details.status.means[CLOCK_MHZ]),
            TEXT_CELL(text_string(&details.slowdowns)),
        });
    html_table_nest(table, row->depth);
    text_free(&details.work);
    text_free(&details.slowdowns);
    text_free(&details.remarks);
}

void add_window_section(const struct summary *summary, struct text *out)
{
    if (summary->windows.count == 0)
        return;
    struct html_table table = {.titles = {"Window", "Count", "Time", energy_title(summary), "±",
                                          "Share", "Each", "Mean", "Remarks", "Work", "Clock",
                                          "Throttled"}};
    struct window_tree tree;
    out->failed |= !window_tree_build(summary, MAX_ROWS, &tree);
    for (size_t i = 0; i < tree.rows.count; i++)
        add_row(&table, summary, &tree.rows.items[i]);
    html_section_begin(out, "windows", "Windows");
    html_table_finish(&table, out);
    add_method_legend(&tree, out);
    add_left_out(out, tree.omitted, "window names");
    html_section_end(out);
    window_tree_free(&tree);
}
