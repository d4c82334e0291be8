/* Decides which channels each total adds, so that nothing is counted twice. */
#pragma once

#include "model/summary.h"

/* One host's channels. */
struct hardware {
    unsigned count;
    const struct channel *channels[MAX_CHANNELS];
    int parents[MAX_CHANNELS]; /* the channel that contains each one, or -1 */
};

/* Fills in `parents`. */
void hardware_link(struct hardware *hardware);
/* Whether `inner` is `outer`, or lies inside it at any depth. */
bool hardware_is_inside(const struct hardware *hardware, int inner, int outer);

/*
 * Each of these picks from `listed`. A channel is left out if one that contains it has a figure,
 * which is what `known` says. A pick with no figure makes its total incomplete.
 */

/* The job's total: its accelerators, else CPU and DRAM, else the node, else the estimate. */
struct channel_set disjoint_for_job(const struct hardware *hardware, const struct channel_set *listed,
                             const struct channel_set *known, enum scope *scope);
/* The widest cover of the node. */
struct channel_set disjoint_for_system(const struct hardware *hardware, const struct channel_set *listed,
                                const struct channel_set *known);
struct channel_set disjoint_for_kind(const struct hardware *hardware, const struct channel_set *listed,
                              const struct channel_set *known, enum kind kind);
