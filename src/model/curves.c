#include "model/curves.h"

#include <stdlib.h>

void tracks_free(struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->list.count; i++)
        series_free(&tracks->list.items[i].series);
    free(tracks->list.items);
    *tracks = (struct tracks){0};
}

bool tracks_add(struct tracks *tracks, size_t index, struct series *series, size_t bin_budget)
{
    struct track *track = LIST_ADD(&tracks->list);
    if (!track)
        return false;
    *track = (struct track){index, *series};
    *series = (struct series){0};
    for (size_t i = 0; i < tracks->list.count; i++)
        series_fit(&tracks->list.items[i].series, bin_budget / tracks->list.count);
    return true;
}

void curves_free(struct curves *curves)
{
    series_free(&curves->job);
    tracks_free(&curves->channels);
    tracks_free(&curves->hosts);
    bars_free(&curves->windows);
}
