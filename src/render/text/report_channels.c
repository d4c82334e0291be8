/* A row per channel: its energy, and for an accelerator how it ran. */
#include "render/text/report_parts.h"

#include <math.h>

#define MAX_ROWS 48
#define MAX_ROWS_OF_SEVERAL_HOSTS 16
#define MAX_DEPTH 6
#define FIRST_MEAN_COLUMN 2

struct energy_table {
    const struct summary *summary;
    struct grid grid;
    bool has_uncounted, has_shared, has_nested;
};

static const char *host_cell(const struct summary *summary, const struct channel_summary *entry)
{
    return summary->hosts.count > 1 ? summary->hosts.items[entry->host_index].name : "";
}

static void add_energy_row(struct energy_table *table, const struct channel_summary *entry,
                           int depth)
{
    const struct figures *figures = &entry->figures;
    bool known = figures->method != METHOD_NONE;
    const char *counted = entry->in_total ? "+ " : "  ";
    struct label id = label_printf("%s%*s%s%s", table->has_uncounted ? counted : "", 2 * depth, "",
                                   entry->channel.id, entry->channel.shared ? "*" : "");
    enum style style = entry->in_total ? STYLE_PLAIN : STYLE_FAINT;
    grid_add_row(&table->grid, has_gap(figures) ? STYLE_WARNING : style,
                 (const char *[]){
                     host_cell(table->summary, entry),
                     id.text,
                     entry->channel.name,
                     energy_label(figures->energy_j).text,
                     relative_label(figures->uncertainty_j, figures->energy_j).text,
                     known ? power_label(figures->mean_power_w).text : "",
                     isfinite(figures->peak_power_w) ? power_label(figures->peak_power_w).text : "",
                     known ? method_name(figures->method) : "",
                 });
    if (known && has_gap(figures))
        grid_add_remark(&table->grid, STYLE_WARNING, coverage_label(figures->coverage).text);
}

/* Each channel comes under the one that contains it. */
static void add_energy_rows(struct energy_table *table)
{
    const struct channel_summary *entries = table->summary->channels.items;
    int count = (int)table->summary->channels.count;
    int listed = 0;
    int depth = 0;
    int parent = -1;
    for (int next = 0; listed < MAX_ROWS && (next < count || parent >= 0);) {
        if (next == count) {
            next = parent + 1;
            parent = entries[parent].parent_index;
            depth--;
        } else if (entries[next].parent_index == parent) {
            add_energy_row(table, &entries[next], depth < MAX_DEPTH ? depth : MAX_DEPTH);
            listed++;
            parent = next;
            next = 0;
            depth++;
        } else {
            next++;
        }
    }
    grid_add_omitted(&table->grid, (size_t)(count - listed), "channels");
}

static void add_legend(const struct energy_table *table, struct page page)
{
    struct paragraph faint = {.style = STYLE_FAINT, .indent = 2};
    if (table->has_uncounted || table->has_shared || table->has_nested)
        text_add_char(page.out, '\n');
    if (table->has_uncounted)
        page_paragraph(page, faint, "+ counts towards %s.", energy_title(table->summary));
    if (table->has_shared)
        page_paragraph(page, faint, "* is shared: other jobs' work may be in its figure.");
    if (table->has_nested)
        page_paragraph(page, faint, "An indented channel is part of the one above it.");
}

static void add_energy_table(const struct summary *summary, struct page page)
{
    struct energy_table table = {
        .summary = summary,
        .grid.columns = {{"Host", COLUMN_NAME},
                         {"Channel", COLUMN_ID},
                         {"Name", COLUMN_NAME},
                         {energy_title(summary), COLUMN_NUMBER},
                         {"±", COLUMN_NUMBER},
                         {"Mean", COLUMN_NUMBER},
                         {"Peak", COLUMN_NUMBER},
                         {"Method", COLUMN_WORD}},
    };
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        table.has_uncounted |= !entry->in_total;
        table.has_shared |= entry->channel.shared;
        table.has_nested |= entry->parent_index >= 0;
    }
    add_energy_rows(&table);
    grid_finish(&table.grid, page);
    add_legend(&table, page);
}

static void add_status_row(struct grid *grid, const struct summary *summary,
                           const struct channel_summary *entry)
{
    const struct figures *figures = &entry->figures;
    bool can_tell = can_tell_slowdowns(entry);
    if (!can_tell && isnan(figures->means[CLOCK_MHZ]))
        return;
    struct text slowdowns = {0};
    add_slowdowns(&slowdowns, figures->throttle);
    /* Several reasons are too long for a cell, and none of them may be cut off. */
    bool too_long = slowdowns.length > 32;
    const char *throttled = can_tell ? "no" : "unknown";
    if (slowdowns.length > 0)
        throttled = too_long ? "yes:" : text_string(&slowdowns);
    const char *cells[MAX_GRID_COLUMNS] = {host_cell(summary, entry), entry->channel.id};
    const char **cell = &cells[FIRST_MEAN_COLUMN];
    struct label means[QUANTITY_COUNT];
    FOR_EACH_QUANTITY (quantity, AVERAGED_QUANTITIES) {
        means[quantity] = quantity_label(quantity, figures->means[quantity]);
        *cell++ = means[quantity].text;
    }
    *cell = throttled;
    grid_add_row(grid, STYLE_PLAIN, cells);
    if (too_long)
        grid_add_remark(grid, STYLE_PLAIN, text_string(&slowdowns));
    text_free(&slowdowns);
}

static void add_status_table(const struct summary *summary, struct page page)
{
    struct grid grid = {.columns = {{"Host", COLUMN_NAME}, {"Channel", COLUMN_ID}}};
    struct grid_column *column = &grid.columns[FIRST_MEAN_COLUMN];
    FOR_EACH_QUANTITY (quantity, AVERAGED_QUANTITIES)
        *column++ = (struct grid_column){quantity_table[quantity].heading, COLUMN_NUMBER};
    *column = (struct grid_column){"Throttled", COLUMN_WORD};
    for (size_t i = 0; i < summary->channels.count && i < MAX_ROWS; i++)
        add_status_row(&grid, summary, &summary->channels.items[i]);
    grid_finish(&grid, page);
}

void add_channel_tables(const struct summary *summary, struct page page)
{
    if (summary->hosts.count > 1 && summary->channels.count > MAX_ROWS_OF_SEVERAL_HOSTS)
        return;
    add_energy_table(summary, page);
    add_status_table(summary, page);
}
