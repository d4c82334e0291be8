/* Decides which channels each total adds, so that nothing is counted twice. */
#pragma once

#include "model/choices.h"
#include "model/summary.h"

/* One host's channels, and which contains which. */
struct channel_tree {
    unsigned count;
    const struct channel *channels[MAX_CHANNELS];
    int parents[MAX_CHANNELS]; /* the channel that contains each one, or -1 */
};

/* Fills in `parents`. */
void channel_tree_link(struct channel_tree *tree);
/* Whether `inner` is `outer`, or lies inside it at any depth. */
bool channel_tree_is_inside(const struct channel_tree *tree, int inner, int outer);

/*
 * Each of these picks from `listed`. A channel is left out if one that contains it has a figure,
 * which is what `known` says. A pick with no figure makes its total incomplete.
 */

/*
 * The job's total: the chosen scope, or its accelerators, else CPU and DRAM, else the node. Where
 * there is no sensor, the estimate stands in for any but the accelerators.
 */
struct channel_set disjoint_for_job(const struct channel_tree *tree,
                                    const struct channel_set *listed,
                                    const struct channel_set *known, struct scope_choice choice,
                                    enum scope *scope);
/* The system's total: as much of the node as can be added up. */
struct channel_set disjoint_for_system(const struct channel_tree *tree,
                                       const struct channel_set *listed,
                                       const struct channel_set *known);
struct channel_set disjoint_for_kind(const struct channel_tree *tree,
                                     const struct channel_set *listed,
                                     const struct channel_set *known, enum kind kind);
