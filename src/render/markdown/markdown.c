#include "render/markdown/markdown.h"

#include "render/counted_devices.h"
#include "render/figure_lines.h"
#include "render/folded_notes.h"
#include "render/markdown/document.h"
#include "render/markdown/paragraph.h"
#include "render/markdown/setup.h"
#include "render/phrases.h"
#include "render/top_rows.h"
#include "render/window_tree.h"
#include "render/work_phrases.h"

#define MAX_ROWS 20 /* of any table */

/* It empties the value. */
static void add_row(struct grid *grid, const char *title, struct text *value)
{
    grid_add_row(grid, STYLE_PLAIN, (const char *[]){title, text_string(value)});
    grid->failed |= value->failed;
    text_free(value);
}

static void add_energy_rows(struct grid *grid, const struct summary *summary)
{
    const struct total *total = &summary->total;
    struct text value = {0};
    text_add(&value, uncertain_energy_label(total->energy_j, total->uncertainty_j).text);
    if (isfinite(total->energy_j)) {
        text_printf(&value, " (%s)",
                    kilowatt_hours_label(total->energy_j, total->uncertainty_j).text);
        add_counted_devices(&value, summary, false);
        text_add(&value, summary->complete ? "" : ", incomplete");
    }
    add_row(grid, energy_title(summary), &value);
    if (!has_wider_system(summary))
        return;
    text_printf(&value, "%s (%s)", energy_label(summary->system_energy_j).text,
                kilowatt_hours_label(summary->system_energy_j, NAN).text);
    add_counted_devices(&value, summary, true);
    text_add(&value, summary->system_complete ? "" : ", incomplete");
    add_row(grid, "System", &value);
}

static void add_figure_table(struct text *out, const struct summary *summary)
{
    struct grid grid = {.columns = {{"Figure", COLUMN_WORD}, {"Value", COLUMN_WORD}}};
    add_energy_rows(&grid, summary);
    grid_add_row(&grid, STYLE_PLAIN,
                 (const char *[]){"Time", duration_label(summary->total.duration_s).text});
    grid_add_row(&grid, STYLE_PLAIN,
                 (const char *[]){"Mean power", power_label(summary->total.mean_power_w).text});
    struct figure_lines lines = {0};
    out->failed |= !figure_lines_make(summary, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        struct text value = {0};
        text_printf(&value, "%s %s", lines.items[i].value.text,
                    text_string(&lines.items[i].detail));
        add_row(&grid, lines.items[i].title, &value);
    }
    figure_lines_free(&lines);
    add_setup_rows(&grid, summary);
    markdown_grid(out, NULL, &grid);
}

static void add_window_row(struct grid *grid, const struct summary *summary,
                           const struct tree_row *row)
{
    const struct window_summary *window = row->window;
    struct text work = {0};
    for (size_t i = 0; window && i < window->work.count && i < MAX_WORK_UNITS; i++) {
        text_add(&work, i > 0 ? "; " : "");
        add_work_rates(&work, summary, window, &window->work.items[i]);
    }
    grid_add_row(
        grid, STYLE_PLAIN,
        (const char *[]){
            row->name,
            window && window->parent ? window->parent : "",
            window ? number_label((double)window->count).text : "",
            duration_label(row->total.duration_s).text,
            uncertain_energy_label(row->total.energy_j, row->total.uncertainty_j).text,
            share_label(row->share).text,
            text_string(&work),
            window && window->method != WINDOW_CURVE ? window_method_name(window->method) : "",
            window ? window_caveat(window).text : "",
        });
    grid->failed |= work.failed;
    text_free(&work);
}

static void add_left_out(struct grid *grid, size_t count, const char *plural)
{
    if (count > 0)
        grid_add_remark(
            grid, STYLE_PLAIN,
            label_printf("Not shown: %s more %s.", number_label((double)count).text, plural).text);
}

static void add_window_table(struct text *out, const struct summary *summary)
{
    struct grid grid = {.columns = {{"Window", COLUMN_NAME},
                                    {"Within", COLUMN_NAME},
                                    {"Count", COLUMN_NUMBER},
                                    {"Time", COLUMN_NUMBER},
                                    {energy_title(summary), COLUMN_NUMBER},
                                    {"Share", COLUMN_NUMBER},
                                    {"Work", COLUMN_WORD},
                                    {"Method", COLUMN_WORD},
                                    {"Remarks", COLUMN_WORD}}};
    struct window_tree tree;
    out->failed |= !window_tree_build(summary, MAX_ROWS, &tree);
    for (size_t i = 0; i < tree.rows.count; i++)
        add_window_row(&grid, summary, &tree.rows.items[i]);
    add_left_out(&grid, tree.omitted, "window names");
    for (enum window_method method = WINDOW_FIT; method <= WINDOW_UNRESOLVED; method++)
        if (window_tree_has_method(&tree, method))
            grid_add_remark(&grid, STYLE_PLAIN, window_method_meaning(method));
    markdown_grid(out, NULL, &grid);
    window_tree_free(&tree);
}

static void add_part_table(struct text *out, const struct summary *summary)
{
    struct grid grid = {.columns = {{"Part", COLUMN_ID},
                                    {"Runs", COLUMN_NUMBER},
                                    {"Time", COLUMN_NUMBER},
                                    {energy_title(summary), COLUMN_NUMBER},
                                    {"Remarks", COLUMN_WORD}}};
    size_t kept[MAX_ROWS];
    size_t shown = top_rows(summary, summary->parts.count, part_weight, kept, MAX_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const struct part_summary *part = &summary->parts.items[kept[i]];
        grid_add_row(
            &grid, STYLE_PLAIN,
            (const char *[]){
                part->name,
                number_label((double)part->run_count).text,
                duration_label(part->total.duration_s).text,
                uncertain_energy_label(part->total.energy_j, part->total.uncertainty_j).text,
                part_caveat(summary, part).text,
            });
    }
    add_left_out(&grid, summary->parts.count - shown, "parts");
    markdown_grid(out, NULL, &grid);
}

static void add_note(void *out, const struct folded_note *note)
{
    struct text line = {0};
    text_printf(&line, "%s%s%s", note->extent.text, *note->extent.text ? " " : "",
                text_string(&note->lines[0]));
    markdown_note(out, text_string(&line));
    text_free(&line);
}

void render_markdown(const struct summary *summary, struct text *out)
{
    add_run_paragraph(out, summary);
    add_figure_table(out, summary);
    add_window_table(out, summary);
    add_part_table(out, summary);
    out->failed |= !for_each_folded_note(summary, add_note, out);
}
