/* The inside of an aggregator, shared by the files of this folder. */
#pragma once

#include "analysis/aggregator.h"
#include "analysis/containers.h"
#include "analysis/mark_queue.h"
#include "analysis/window_totals.h"

struct aggregator_channel {
    struct notes notes;
    struct sample latest;
    struct interval active;
    int64_t stalled_at_ns;    /* where its curve ended when it last held marks up, */
    int64_t stalled_since_ns; /* and when that was first so */
};

struct aggregator {
    struct origin origin;
    LIST(char *) command;
    bool started, stopped, finished;
    int64_t start_ns, stop_ns, newest_ns;
    struct outcome outcome;
    struct notes notes;

    struct timelines timelines;
    struct hardware hardware;
    LIST(struct aggregator_channel) channels;

    struct names window_names, units;
    LIST(struct account) accounts; /* in the order of window_names */
    struct mark_queue queue;
    struct row_sink rows;
    struct channel_set reading_low; /* as last found, for the rows */
    int64_t next_check_ns;
    bool out_of_memory;
};

/* Some channels' figures over the same windows, and their total. */
struct sheet {
    struct channel_set listed, known, in_total;
    struct channel_set reading_low; /* set by the caller, from find_reading_low() */
    struct channel_set metered;     /* the listed ones, less those and any that meter nothing */
    struct figures figures[MAX_CHANNELS];
    enum scope scope;
    struct total total;
    bool complete;
};

/* The channels that have read less than what they contain, over the whole run so far. */
struct channel_set find_reading_low(struct aggregator *aggregator);

/* Fills a sheet for one stretch of time. */
void sheet_for_span(struct sheet *sheet, struct aggregator *aggregator,
                    const struct channel_set *listed, int64_t begin_ns, int64_t end_ns);
void sheet_for_account(struct sheet *sheet, const struct aggregator *aggregator,
                       const struct account *account);
/* The energy of some of its channels, or NaN if none has a figure. */
double sheet_energy_j(const struct sheet *sheet, const struct channel_set *channels);
bool sheet_has_gap(const struct sheet *sheet, const struct aggregator *aggregator,
                   const struct channel_set *channels);

/* Adds where NaN means "nothing yet" or "nothing more". */
double add_known(double sum, double more);
