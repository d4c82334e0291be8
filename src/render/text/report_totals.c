/* A row per host, and a row per window name. Where there are too many, the largest are kept. */
#include "render/text/report_parts.h"
#include "render/top_rows.h"

#include <math.h>

#define MAX_ROWS 20

static void add_host_row(struct grid *grid, const struct host_summary *host, const char *caveat,
                         bool with_system)
{
    const struct total *total = &host->total;
    grid_add_row(grid, *caveat ? STYLE_WARNING : STYLE_PLAIN,
                 (const char *[]){
                     host->name,
                     duration_label(total->duration_s).text,
                     energy_label(total->energy_j).text,
                     relative_label(total->uncertainty_j, total->energy_j).text,
                     power_label(total->mean_power_w).text,
                     with_system ? energy_label(host->system_energy_j).text : "",
                     caveat,
                 });
}

void add_host_table(const struct summary *summary, struct page page)
{
    if (summary->hosts.count < 2)
        return;
    struct grid grid = {.columns = {{"Host", COLUMN_NAME},
                                    {"Time", COLUMN_NUMBER},
                                    {energy_title(summary), COLUMN_NUMBER},
                                    {"±", COLUMN_NUMBER},
                                    {"Mean", COLUMN_NUMBER},
                                    {"System", COLUMN_NUMBER},
                                    {"", COLUMN_WORD}}};
    const struct host_summary *hosts = summary->hosts.items;
    bool with_system = false;
    for (size_t i = 0; i < summary->hosts.count; i++)
        with_system |= hosts[i].system_energy_j > hosts[i].total.energy_j;
    size_t kept[MAX_ROWS];
    size_t shown = top_rows(summary, summary->hosts.count, host_weight, kept, MAX_ROWS);
    for (size_t i = 0; i < shown; i++)
        add_host_row(&grid, &hosts[kept[i]], host_caveat(summary, &hosts[kept[i]]), with_system);
    grid_add_omitted(&grid, summary->hosts.count - shown, "hosts");
    grid_finish(&grid, page);
}

static void add_work_remark(struct grid *grid, const struct summary *summary,
                            const struct total *total, const struct work *work)
{
    struct text remark = {0};
    add_work_rates(&remark, summary, total, work);
    grid_add_remark(grid, STYLE_PLAIN, text_string(&remark));
    text_free(&remark);
}

static void add_window_rows(struct grid *grid, const struct summary *summary,
                            const struct window_summary *window)
{
    const struct total *total = &window->total;
    struct figures status = mean_status(window);
    struct label caveat = window_caveat(window);
    grid_add_row(
        grid, *caveat.text ? STYLE_WARNING : STYLE_PLAIN,
        (const char *[]){
            window->name,
            number_label((double)window->count).text,
            duration_label(total->duration_s).text,
            energy_label(total->energy_j).text,
            relative_label(total->uncertainty_j, total->energy_j).text,
            window->count > 1 ? energy_label(total->energy_j / (double)window->count).text : "",
            power_label(total->mean_power_w).text,
            isnan(status.means[CLOCK_MHZ])
                ? ""
                : quantity_label(CLOCK_MHZ, status.means[CLOCK_MHZ]).text,
        });
    if (*caveat.text)
        grid_add_remark(grid, STYLE_WARNING, caveat.text);
    for (size_t i = 0; i < window->work.count; i++)
        add_work_remark(grid, summary, total, &window->work.items[i]);

    struct text remark = {0};
    text_add(&remark, "throttled: ");
    size_t lead_length = remark.length;
    add_slowdowns(&remark, status.throttle);
    if (remark.length > lead_length)
        grid_add_remark(grid, STYLE_PLAIN, text_string(&remark));
    text_free(&remark);
}

void add_window_table(const struct summary *summary, struct page page)
{
    struct grid grid = {.columns = {{"Window", COLUMN_NAME},
                                    {"Count", COLUMN_NUMBER},
                                    {"Time", COLUMN_NUMBER},
                                    {energy_title(summary), COLUMN_NUMBER},
                                    {"±", COLUMN_NUMBER},
                                    {"Each", COLUMN_NUMBER},
                                    {"Mean", COLUMN_NUMBER},
                                    {"Clock", COLUMN_NUMBER}}};
    size_t kept[MAX_ROWS];
    size_t shown = top_rows(summary, summary->windows.count, window_weight, kept, MAX_ROWS);
    for (size_t i = 0; i < shown; i++)
        add_window_rows(&grid, summary, &summary->windows.items[kept[i]]);
    grid_add_omitted(&grid, summary->windows.count - shown, "window names");
    grid_finish(&grid, page);
}
