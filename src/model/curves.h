/* A run over time: the power that its totals add up, its status and its windows. */
#pragma once

#include "model/bars.h"
#include "model/series.h"

/* Beyond this, several hosts keep a series each, and none for their channels. */
#define MAX_CURVE_CHANNELS 128
/* Further hosts are in the job's series alone. */
#define MAX_CURVE_HOSTS 2000

struct track {
    size_t index; /* in the summary's channels, or in its hosts */
    struct series series;
};

struct tracks {
    LIST(struct track) list;
};

/* Empty when zeroed. Its size does not grow with the run. */
struct curves {
    struct series job; /* the channels in the job's total */
    enum scope scope;  /* of that total */
    struct tracks channels, hosts;
    struct bars windows;
    bool out_of_memory;
};

void curves_free(struct curves *curves);

void tracks_free(struct tracks *tracks);
/* Takes the series over, and widens all bins until `bin_budget` is enough. False without memory. */
bool tracks_add(struct tracks *tracks, size_t index, struct series *series, size_t bin_budget);
