#include "analysis/containers.h"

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
static double contents_j(const struct hardware *hardware, const struct figures *figures,
                         const struct channel_set *among, unsigned outer)
{
    struct channel_set inside = {0};
    for (unsigned i = 0; i < hardware->count; i++)
        if (i != outer && hardware_is_inside(hardware, (int)i, (int)outer) &&
            channel_set_has(among, i) && !hardware->channels[i]->fallback &&
            !is_second_view(hardware->channels[outer], hardware->channels[i]))
            channel_set_add(&inside, i);
    struct channel_set chosen = disjoint_for_system(hardware, &inside, among);
    double sum_j = 0;
    double most_j = 0;
    for (unsigned i = 0; i < hardware->count; i++) {
        double least_j =
            channel_set_has(&chosen, i) ? figures[i].energy_j - figures[i].uncertainty_j : 0;
        sum_j += fmax(least_j, 0);
        most_j = fmax(most_j, least_j);
    }
    /* What lies in a CPU's channel may be a copy of it, beside its own parts. */
    return hardware->channels[outer]->kind == KIND_CPU ? most_j : sum_j;
}

/* An APU's RAPL package is the same chip by another sensor, and at rest they differ widely. */
static bool is_apu(const struct hardware *hardware, unsigned index)
{
    for (unsigned i = 0; i < hardware->count; i++)
        if (hardware->parents[i] == (int)index && hardware->channels[i]->kind == KIND_CPU)
            return hardware->channels[index]->kind == KIND_GPU;
    return false;
}

bool hardware_has_nesting(const struct hardware *hardware)
{
    for (unsigned i = 0; i < hardware->count; i++)
        if (hardware->parents[i] >= 0)
            return true;
    return false;
}

struct channel_set containers_reading_low(const struct hardware *hardware,
                                          const struct figures *figures)
{
    struct channel_set known = {0};
    struct channel_set containers = {0};
    for (unsigned i = 0; i < hardware->count; i++) {
        if (!isnan(figures[i].energy_j))
            channel_set_add(&known, i);
        if (hardware->parents[i] >= 0)
            channel_set_add(&containers, (unsigned)hardware->parents[i]);
    }
    struct channel_set low = {0};
    for (unsigned i = 0; i < hardware->count; i++) {
        if (!channel_set_has(&containers, i) || figures[i].coverage < LEAST_COVERAGE ||
            is_apu(hardware, i))
            continue;
        double most_j = (figures[i].energy_j + figures[i].uncertainty_j) / figures[i].coverage;
        if (most_j < (1 - CALIBRATION_SHARE) * contents_j(hardware, figures, &known, i))
            channel_set_add(&low, i);
    }
    return low;
}
