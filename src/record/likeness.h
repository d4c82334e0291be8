/* What a recording's header suggests about its job, where no launcher says. */
#pragma once

#include "model/event.h"

struct likeness {
    bool unnamed;      /* neither a launcher nor the user named its job */
    uint64_t hash;     /* of what the nodes of one job have in common */
    size_t node_count; /* the least that the command asked for, or 0 */
};

struct likeness likeness_of(const struct origin *origin);
