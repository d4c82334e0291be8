/* A card's dies or partitions, as far as the compute driver shows them to this process. */
#pragma once

#include <stddef.h>

struct kfd_nodes {
    unsigned gpu_ids[8];
    size_t count;
    unsigned unit_count; /* of compute units, in all of them */
};
