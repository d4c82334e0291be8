#include "analysis/parent_check.h"

#include <math.h>

/* Each side's calibration may be 5% out. */
#define CALIBRATION_SHARE 0.1
/* With more of its time missing, a container may have missed the load. */
#define LEAST_COVERAGE 0.9

/* A second meter of the same node or module, which may read a little more or less. */
static bool is_second_view(const struct channel *outer, const struct channel *inner)
{
    return outer->kind == inner->kind && (outer->kind == KIND_NODE || outer->kind == KIND_MODULE);
}

/* The least that the channels inside one can have used. A fallback may overlap the others. */
static double contents_j(const struct channel_tree *tree, const struct figures *figures,
                         const struct channel_set *among, unsigned outer)
{
    struct channel_set inside = {0};
    for (unsigned i = 0; i < tree->count; i++)
        if (i != outer && channel_tree_is_inside(tree, (int)i, (int)outer) &&
            channel_set_has(among, i) && !tree->channels[i]->fallback &&
            !is_second_view(tree->channels[outer], tree->channels[i]))
            channel_set_add(&inside, i);
    struct channel_set chosen = disjoint_for_system(tree, &inside, among);
    double sum_j = 0;
    double most_j = 0;
    for (unsigned i = 0; i < tree->count; i++) {
        double least_j =
            channel_set_has(&chosen, i) ? figures[i].energy_j - figures[i].uncertainty_j : 0;
        sum_j += fmax(least_j, 0);
        most_j = fmax(most_j, least_j);
    }
    /* What lies in a CPU's channel may be a copy of it, beside its own parts. */
    return tree->channels[outer]->kind == KIND_CPU ? most_j : sum_j;
}

/* An APU's RAPL package is the same chip by another sensor, and at rest they differ widely. */
static bool is_apu(const struct channel_tree *tree, unsigned index)
{
    for (unsigned i = 0; i < tree->count; i++)
        if (tree->parents[i] == (int)index && tree->channels[i]->kind == KIND_CPU)
            return tree->channels[index]->kind == KIND_GPU;
    return false;
}

bool channel_tree_has_nesting(const struct channel_tree *tree)
{
    for (unsigned i = 0; i < tree->count; i++)
        if (tree->parents[i] >= 0)
            return true;
    return false;
}

struct channel_set parents_below_children(const struct channel_tree *tree,
                                          const struct figures *figures)
{
    struct channel_set known = {0};
    struct channel_set containers = {0};
    for (unsigned i = 0; i < tree->count; i++) {
        if (!isnan(figures[i].energy_j))
            channel_set_add(&known, i);
        if (tree->parents[i] >= 0)
            channel_set_add(&containers, (unsigned)tree->parents[i]);
    }
    struct channel_set low = {0};
    for (unsigned i = 0; i < tree->count; i++) {
        if (!channel_set_has(&containers, i) || figures[i].coverage < LEAST_COVERAGE ||
            is_apu(tree, i))
            continue;
        double most_j = (figures[i].energy_j + figures[i].uncertainty_j) / figures[i].coverage;
        if (most_j < (1 - CALIBRATION_SHARE) * contents_j(tree, figures, &known, i))
            channel_set_add(&low, i);
    }
    return low;
}
