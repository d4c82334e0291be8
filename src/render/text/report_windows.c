/* A row per window name, as a tree. Where there are too many, the largest are kept. */
#include "render/text/report_parts.h"
#include "render/window_tree.h"
#include "render/work_phrases.h"

#include <math.h>

#define MAX_ROWS 20
#define INDENT 2
#define MAX_DEPTH 4 /* deeper names would have no room */

static const char *const method_marks[] = {
    [WINDOW_CURVE] = "",
    [WINDOW_FIT] = "~",
    [WINDOW_UNRESOLVED] = "?",
};

static size_t indent_of(const struct tree_row *row)
{
    return INDENT * (row->depth < MAX_DEPTH ? row->depth : MAX_DEPTH);
}

static void add_figures(struct grid *grid, enum style style, const struct tree_row *row,
                        double clock_mhz)
{
    const struct window_summary *window = row->window;
    const struct total *total = &row->total;
    double count = window ? (double)window->count : NAN;
    struct text name = {0};
    text_printf(&name, "%*s%s", (int)indent_of(row), "", row->name);
    grid_add_row(grid, style,
                 (const char *[]){
                     text_string(&name),
                     window ? number_label(count).text : "",
                     duration_label(total->duration_s).text,
                     energy_label(total->energy_j).text,
                     relative_label(total->uncertainty_j, total->energy_j).text,
                     share_label(row->share).text,
                     count > 1 ? energy_label(total->energy_j / count).text : "",
                     power_label(total->mean_power_w).text,
                     isnan(clock_mhz) ? "" : quantity_label(CLOCK_MHZ, clock_mhz).text,
                     window ? method_marks[window->method] : "",
                 });
    grid->failed |= name.failed;
    text_free(&name);
}

static void add_work_remark(struct grid *grid, const struct summary *summary,
                            const struct window_summary *window, const struct work *work)
{
    struct text remark = {0};
    add_work_rates(&remark, summary, window, work);
    grid_add_remark(grid, STYLE_PLAIN, text_string(&remark));
    text_free(&remark);
}

static void add_throttle_remark(struct grid *grid, const struct figures *status)
{
    struct text remark = {0};
    text_add(&remark, "throttled: ");
    size_t lead_length = remark.length;
    add_slowdowns(&remark, status->throttle);
    if (remark.length > lead_length)
        grid_add_remark(grid, STYLE_PLAIN, text_string(&remark));
    text_free(&remark);
}

static void add_name_rows(struct grid *grid, const struct summary *summary,
                          const struct tree_row *row)
{
    const struct window_summary *window = row->window;
    struct figures status = mean_status(window);
    struct label caveat = window_caveat(window);
    add_figures(grid, is_doubtful(window) ? STYLE_WARNING : STYLE_PLAIN, row,
                status.means[CLOCK_MHZ]);

    /* Level with its children, a remark would read as one of them. */
    grid->remark_indent = indent_of(row) + (row->has_children ? INDENT : 0);
    if (*caveat.text)
        grid_add_remark(grid, STYLE_WARNING, caveat.text);
    struct label remarks[] = {concurrency_label(window), above_idle_label(window)};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (*remarks[i].text)
            grid_add_remark(grid, STYLE_PLAIN, remarks[i].text);
    for (size_t i = 0; i < window->work.count; i++)
        add_work_remark(grid, summary, window, &window->work.items[i]);
    /* Throttling is read once a second, so a brief phase would only repeat its parent. */
    if (row->depth == 0 || window->total.duration_s >= (double)window->count)
        add_throttle_remark(grid, &status);
    grid->remark_indent = 0;
}

static void add_legend(const struct window_tree *tree, struct page page)
{
    const char *gap = "\n";
    for (enum window_method method = WINDOW_FIT; method <= WINDOW_UNRESOLVED; method++) {
        if (!window_tree_has_method(tree, method))
            continue;
        text_add(page.out, gap);
        page_paragraph(page, (struct paragraph){.style = STYLE_FAINT, .indent = 2}, "%s %s",
                       method_marks[method], window_method_meaning(method));
        gap = "";
    }
}

void add_window_table(const struct summary *summary, struct page page)
{
    struct grid grid = {.columns = {{"Window", COLUMN_NAME},
                                    {"Count", COLUMN_NUMBER},
                                    {"Time", COLUMN_NUMBER},
                                    {energy_title(summary), COLUMN_NUMBER},
                                    {"±", COLUMN_NUMBER},
                                    {"Share", COLUMN_NUMBER},
                                    {"Each", COLUMN_NUMBER},
                                    {"Mean", COLUMN_NUMBER},
                                    {"Clock", COLUMN_SPARE},
                                    {"", COLUMN_WORD}}};
    struct window_tree tree;
    page.out->failed |= !window_tree_build(summary, MAX_ROWS, &tree);
    size_t i = 0;
    for (; i < tree.rows.count && tree.rows.items[i].window; i++)
        add_name_rows(&grid, summary, &tree.rows.items[i]);
    grid_add_omitted(&grid, tree.omitted, "window names");
    if (i < tree.rows.count)
        add_figures(&grid, STYLE_FAINT, &tree.rows.items[i], NAN);
    grid_finish(&grid, page);
    add_legend(&tree, page);
    window_tree_free(&tree);
}
