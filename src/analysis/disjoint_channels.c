#include "analysis/disjoint_channels.h"

#include <string.h>

#define ACCELERATOR_KINDS (BIT(KIND_GPU) | BIT(KIND_IPU) | BIT(KIND_MODULE))
#define CPU_KINDS (BIT(KIND_CPU) | BIT(KIND_MEMORY))
#define ALL_KINDS (BIT(KIND_COUNT) - 1)

struct channel_filter {
    unsigned kinds;
    bool with_foreign, estimated;
};

static bool has_known(struct channel_set chosen, const struct channel_set *known)
{
    return !channel_set_is_empty(channel_set_intersection(chosen, *known));
}

static unsigned same_hardware_kinds(enum kind kind)
{
    return BIT(kind) & ACCELERATOR_KINDS ? ACCELERATOR_KINDS : BIT(kind);
}

static bool matches(const struct channel *channel, struct channel_filter filter)
{
    return (filter.kinds & BIT(channel->kind)) && channel->estimated == filter.estimated &&
           (filter.with_foreign || !channel->foreign);
}

/* The matching channels, less each fallback whose hardware a better channel has measured. */
static struct channel_set candidates(const struct channel_tree *tree,
                                     const struct channel_set *listed,
                                     const struct channel_set *known, struct channel_filter filter)
{
    unsigned measured_kinds = 0;
    for (unsigned i = 0; i < tree->count; i++) {
        const struct channel *channel = tree->channels[i];
        if (channel_set_has(listed, i) && channel_set_has(known, i) && matches(channel, filter) &&
            !channel->fallback)
            measured_kinds |= same_hardware_kinds(channel->kind);
    }
    struct channel_set set = {0};
    for (unsigned i = 0; i < tree->count; i++) {
        const struct channel *channel = tree->channels[i];
        if (channel_set_has(listed, i) && matches(channel, filter) &&
            !(channel->fallback && measured_kinds & BIT(channel->kind)))
            channel_set_add(&set, i);
    }
    return set;
}

static struct channel_set outermost(const struct channel_tree *tree,
                                    const struct channel_set *listed,
                                    const struct channel_set *known, struct channel_filter filter)
{
    struct channel_set among = candidates(tree, listed, known, filter);
    struct channel_set set = {0};
    for (unsigned i = 0; i < tree->count; i++) {
        bool contained = false;
        for (int up = tree->parents[i]; up >= 0 && !contained; up = tree->parents[up])
            contained =
                channel_set_has(&among, (unsigned)up) && channel_set_has(known, (unsigned)up);
        if (channel_set_has(&among, i) && !contained)
            channel_set_add(&set, i);
    }
    return set;
}

/* The estimate counts only where there is no sensor at all, readable or not. */
static struct channel_set measured_else_estimated(const struct channel_tree *tree,
                                                  const struct channel_set *listed,
                                                  const struct channel_set *known, unsigned kinds)
{
    struct channel_set sensors =
        candidates(tree, listed, known, (struct channel_filter){ALL_KINDS, .with_foreign = true});
    return outermost(tree, listed, known,
                     (struct channel_filter){kinds, true, channel_set_is_empty(sensors)});
}

bool channel_tree_is_inside(const struct channel_tree *tree, int inner, int outer)
{
    while (inner >= 0 && inner != outer)
        inner = tree->parents[inner];
    return inner == outer;
}

void channel_tree_link(struct channel_tree *tree)
{
    int count = (int)tree->count;
    for (int i = 0; i < count; i++)
        tree->parents[i] = -1;
    for (int i = 0; i < count; i++) {
        const char *parent_uid = tree->channels[i]->parent_uid;
        /* A damaged file could make two channels contain each other. */
        for (int j = 0; j < count && *parent_uid; j++)
            if (strcmp(tree->channels[j]->uid, parent_uid) == 0 &&
                !channel_tree_is_inside(tree, j, i))
                tree->parents[i] = j;
    }
}

static struct channel_set disjoint_for_scope(const struct channel_tree *tree,
                                             const struct channel_set *listed,
                                             const struct channel_set *known, enum scope *scope)
{
    if (*scope == SCOPE_ACCELERATORS)
        return outermost(tree, listed, known, (struct channel_filter){.kinds = ACCELERATOR_KINDS});
    struct channel_set set =
        measured_else_estimated(tree, listed, known, *scope == SCOPE_CPU ? CPU_KINDS : ALL_KINDS);
    for (unsigned i = 0; i < tree->count; i++)
        if (channel_set_has(&set, i) && tree->channels[i]->estimated)
            *scope = SCOPE_ESTIMATE;
    return set;
}

struct channel_set disjoint_for_job(const struct channel_tree *tree,
                                    const struct channel_set *listed,
                                    const struct channel_set *known, struct scope_choice choice,
                                    enum scope *scope)
{
    *scope = choice.scope;
    if (choice.given)
        return disjoint_for_scope(tree, listed, known, scope);
    struct channel_set by_scope[] = {
        [SCOPE_ACCELERATORS] =
            outermost(tree, listed, known, (struct channel_filter){.kinds = ACCELERATOR_KINDS}),
        [SCOPE_CPU] = outermost(tree, listed, known,
                                (struct channel_filter){CPU_KINDS, .with_foreign = true}),
        [SCOPE_NODE] =
            outermost(tree, listed, known, (struct channel_filter){.kinds = BIT(KIND_NODE)}),
        [SCOPE_ESTIMATE] =
            outermost(tree, listed, known, (struct channel_filter){ALL_KINDS, .estimated = true}),
    };
    if (!has_known(by_scope[SCOPE_CPU], known) && has_known(by_scope[SCOPE_NODE], known))
        by_scope[SCOPE_CPU] = (struct channel_set){0};
    for (*scope = SCOPE_ACCELERATORS; *scope < SCOPE_ESTIMATE; (*scope)++)
        if (!channel_set_is_empty(by_scope[*scope]))
            return by_scope[*scope];
    if (channel_set_is_empty(by_scope[SCOPE_ESTIMATE]))
        *scope = SCOPE_ACCELERATORS;
    return by_scope[SCOPE_ESTIMATE];
}

struct channel_set disjoint_for_system(const struct channel_tree *tree,
                                       const struct channel_set *listed,
                                       const struct channel_set *known)
{
    return measured_else_estimated(tree, listed, known, ALL_KINDS);
}

struct channel_set disjoint_for_kind(const struct channel_tree *tree,
                                     const struct channel_set *listed,
                                     const struct channel_set *known, enum kind kind)
{
    return measured_else_estimated(tree, listed, known, BIT(kind));
}
