/* Which name's windows hold all of another's, going by when they are open. */
#pragma once

#include "base/array.h"
#include "model/mark.h"

#define NO_NAME (-1)

struct nested_name {
    bool seen, binned;
    int parent;
    int outer, inner; /* its neighbours among the open names, in order of opening */
    int64_t open_count, closed_ns;
};

struct nesting {
    LIST(struct nested_name) names;
    int innermost;
};

static inline struct nesting nesting_new(void)
{
    return (struct nesting){.innermost = NO_NAME};
}

/* Marks come in time order. `stated` is the name's parent by the mark. False when out of memory. */
bool nesting_add(struct nesting *nesting, int name, int stated, const struct mark *mark);
