#include "render/top_rows.h"

#include "render/phrases.h"

#include <math.h>

/* Its place in `kept`. Of equals, the last. */
static size_t lightest_of(const void *items, weigher *weigh, const size_t *kept, size_t count)
{
    size_t lightest = 0;
    for (size_t i = 1; i < count; i++)
        if (weigh(items, kept[i]) <= weigh(items, kept[lightest]))
            lightest = i;
    return lightest;
}

double energy_weight(double energy_j)
{
    return isnan(energy_j) ? -INFINITY : energy_j;
}

double host_weight(const void *items, size_t index)
{
    const struct summary *summary = items;
    const struct host_summary *host = &summary->hosts.items[index];
    return host->complete && host->scope == summary->scope ? energy_weight(host->total.energy_j)
                                                           : INFINITY;
}

double channel_weight(const void *items, size_t index)
{
    const struct summary *summary = items;
    const struct figures *figures = &summary->channels.items[index].figures;
    return has_gap(figures) ? INFINITY : energy_weight(figures->energy_j);
}

size_t top_rows(const void *items, size_t count, weigher *weigh, size_t *kept, size_t limit)
{
    size_t kept_count = 0;
    size_t lightest = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept_count == limit) {
            if (weigh(items, i) <= weigh(items, kept[lightest]))
                continue;
            memmove(kept + lightest, kept + lightest + 1, (--kept_count - lightest) * sizeof *kept);
        }
        kept[kept_count++] = i;
        if (kept_count == limit)
            lightest = lightest_of(items, weigh, kept, limit);
    }
    return kept_count;
}
