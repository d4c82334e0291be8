/* A row per host. Where there are too many, the largest are kept. */
#include "render/text/report_parts.h"
#include "render/top_rows.h"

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
