/* The rows in which a table or a chart shows the window names, as a tree. */
#pragma once

#include "model/summary.h"

struct tree_row {
    const struct window_summary *window; /* NULL for the time outside any window */
    const char *name;
    struct total total;
    double share, share_uncertainty; /* of the run's energy; NaN where that is unknown or 0 */
    size_t depth;                    /* 0 for a name with no parent */
    bool has_children;               /* among the rows */
};

struct window_tree {
    LIST(struct tree_row) rows;
    size_t omitted; /* the names that have no row */
};

/*
 * A row for each of the `limit` names with the most energy, which always include their ancestors.
 * Children follow their parent, in order of first use. The time outside any window comes last,
 * unless it is unknown or negligible. False when memory runs out. The rows borrow the summary, and
 * need window_tree_free() either way.
 */
bool window_tree_build(const struct summary *summary, size_t limit, struct window_tree *tree);
void window_tree_free(struct window_tree *tree);

/* Whether a row's energy comes from this method. */
bool window_tree_has_method(const struct window_tree *tree, enum window_method method);
