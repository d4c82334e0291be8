/* Which of Intel's cards and tiles Level Zero shows the job. sysfs ignores its variables. */
#pragma once

#include "sensors/source.h"

#define INTEL_MAX_CARDS 32
#define INTEL_MAX_TILES 4

struct intel_card {
    unsigned tile_count;
    bool withheld;      /* its render node is not this process's */
    unsigned job_tiles; /* BIT(tile) for each one that the job can see */
};

/*
 * Applies ZE_AFFINITY_MASK to the cards, which are in PCI order, and sets their `job_tiles`.
 * Returns whether the framework numbers tiles rather than cards.
 */
bool intel_apply_affinity(struct intel_card *cards, size_t count, struct discovery *found);
