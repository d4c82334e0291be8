/* What charts need of any number of hosts' streams, in memory that does not grow with the run. */
#pragma once

#include "analysis/tracer.h"
#include "model/bars.h"

/* Beyond this, several hosts keep a series each, and none for their channels. */
#define MAX_PLOTTED_CHANNELS 128
/* Further hosts are in the job's series alone. */
#define MAX_PLOTTED_HOSTS 2000

struct track {
    size_t index; /* in the summary's channels, or in its hosts */
    struct series series;
};

struct tracks {
    LIST(struct track) list;
};

struct plot_channel {
    struct tracer tracer;
    struct interval active;
};

/* Empty when zeroed. */
struct plot {
    struct series job; /* the channels in the job's total */
    enum scope scope;  /* of that total */
    struct tracks channels, hosts;
    struct bars windows;
    bool out_of_memory;

    struct {
        bool is_open;
        struct interval run;
        LIST(struct plot_channel) channels;
        struct bars windows;
    } host;
};

void plot_free(struct plot *plot);

struct sink plot_sink(struct plot *plot);
/*
 * Call it after each host's stream, once that host is the summary's last. Only the summary knows
 * which channels count. With no host in hand, it does nothing.
 */
void plot_end_host(struct plot *plot, const struct summary *summary);
