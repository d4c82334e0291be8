#include "render/window_tree.h"

#include "render/top_rows.h"

#include <math.h>
#include <stdlib.h>

#define NO_NODE SIZE_MAX
#define OUTSIDE_NAME "(no window)"
/* Of the run's time and of its energy. */
#define NEGLIGIBLE_SHARE 0.001

struct node {
    size_t parent, first_child, next_sibling;
    size_t depth;
    double weight; /* the most of any name from here down */
};

struct forest {
    struct node *nodes; /* in step with the summary's windows, then a root above them all */
    size_t root;
    size_t *order; /* of the nodes under the root, depth first */
    size_t order_count;
};

/* A name has the same index in the summary's set of names as in its windows. */
static size_t parent_of(const struct summary *summary, size_t index, size_t root)
{
    const char *name = summary->windows.items[index].parent;
    int parent = name ? names_find(&summary->window_names, name) : -1;
    return parent >= 0 && (size_t)parent < root ? (size_t)parent : root;
}

static void link_nodes(struct forest *forest, const struct summary *summary)
{
    struct node *nodes = forest->nodes;
    for (size_t i = 0; i <= forest->root; i++)
        nodes[i].first_child = nodes[i].next_sibling = NO_NODE;
    /* From the last, since each goes in front of its siblings. */
    for (size_t i = forest->root; i-- > 0;) {
        nodes[i].parent = parent_of(summary, i, forest->root);
        nodes[i].weight = energy_weight(summary->windows.items[i].total.energy_j);
        nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
        nodes[nodes[i].parent].first_child = i;
    }
}

static size_t next_depth_first(const struct forest *forest, size_t at)
{
    const struct node *nodes = forest->nodes;
    if (nodes[at].first_child != NO_NODE)
        return nodes[at].first_child;
    while (at != forest->root && nodes[at].next_sibling == NO_NODE)
        at = nodes[at].parent;
    return nodes[at].next_sibling;
}

static void order_nodes(struct forest *forest)
{
    struct node *nodes = forest->nodes;
    for (size_t at = nodes[forest->root].first_child; at != NO_NODE;
         at = next_depth_first(forest, at)) {
        nodes[at].depth = nodes[at].parent == forest->root ? 0 : nodes[nodes[at].parent].depth + 1;
        forest->order[forest->order_count++] = at;
    }
}

/* A parent then comes before its children and weighs no less, so top_rows() keeps it with them. */
static void raise_weights(struct forest *forest)
{
    for (size_t i = forest->order_count; i-- > 0;) {
        const struct node *node = &forest->nodes[forest->order[i]];
        struct node *parent = &forest->nodes[node->parent];
        parent->weight = fmax(parent->weight, node->weight);
    }
}

static double weight_in_order(const void *items, size_t place)
{
    const struct forest *forest = items;
    return forest->nodes[forest->order[place]].weight;
}

static struct tree_row row_of(const struct summary *summary, const char *name, struct total total)
{
    double run_j = summary->total.energy_j > 0 ? summary->total.energy_j : NAN;
    return (struct tree_row){.name = name,
                             .total = total,
                             .share = total.energy_j / run_j,
                             .share_uncertainty = total.uncertainty_j / run_j};
}

static bool add_name_rows(struct window_tree *tree, const struct summary *summary,
                          const struct forest *forest, const size_t *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = forest->order[places[i]];
        const struct window_summary *window = &summary->windows.items[index];
        struct tree_row row = row_of(summary, window->name, window->total);
        row.window = window;
        row.depth = forest->nodes[index].depth;
        row.has_children =
            i + 1 < count && forest->nodes[forest->order[places[i + 1]]].parent == index;
        if (!LIST_APPEND(&tree->rows, row))
            return false;
    }
    tree->omitted = summary->windows.count - count;
    return true;
}

static bool add_outside_row(struct window_tree *tree, const struct summary *summary)
{
    struct tree_row row = row_of(summary, OUTSIDE_NAME, summary->outside_windows);
    bool matters = row.share >= NEGLIGIBLE_SHARE ||
                   row.total.duration_s > NEGLIGIBLE_SHARE * summary->total.duration_s;
    return isnan(row.total.energy_j) || !matters || LIST_APPEND(&tree->rows, row);
}

bool window_tree_build(const struct summary *summary, size_t limit, struct window_tree *tree)
{
    size_t count = summary->windows.count;
    *tree = (struct window_tree){0};
    if (count == 0)
        return true;
    struct forest forest = {.nodes = calloc(count + 1, sizeof *forest.nodes),
                            .root = count,
                            .order = calloc(count, sizeof *forest.order)};
    size_t *places = calloc(limit, sizeof *places);
    bool built = forest.nodes && forest.order && places;
    if (built) {
        link_nodes(&forest, summary);
        order_nodes(&forest);
        raise_weights(&forest);
        size_t shown = top_rows(&forest, forest.order_count, weight_in_order, places, limit);
        built =
            add_name_rows(tree, summary, &forest, places, shown) && add_outside_row(tree, summary);
    }
    free(forest.nodes);
    free(forest.order);
    free(places);
    return built;
}

void window_tree_free(struct window_tree *tree)
{
    free(tree->rows.items);
    *tree = (struct window_tree){0};
}

bool window_tree_has_method(const struct window_tree *tree, enum window_method method)
{
    for (size_t i = 0; i < tree->rows.count; i++)
        if (tree->rows.items[i].window && tree->rows.items[i].window->method == method)
            return true;
    return false;
}
