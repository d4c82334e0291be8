/* The inside of an aggregator, shared by the files of this folder. */
#pragma once

#include "analysis/parent_check.h"
#include "analysis/window_layout.h"
#include "model/window_row.h"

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
    struct channel_tree tree;
    LIST(struct aggregator_channel) channels;

    struct names window_names, units, parents;
    LIST(struct window_totals) window_totals; /* in the order of window_names */
    struct window_layout layout;
    struct mark_queue queue;
    struct row_sink rows;
    struct channel_set under_reporting; /* as last found, for the rows */
    int64_t next_check_ns;
    bool out_of_memory;
};
