#include "analysis/nesting.h"

#include "base/clock.h"

/* Times in a file of windows are rounded. */
#define END_SLACK_NS NS_PER_MS
/* Keeps the cost of a mark flat, however deep the names nest. */
#define MOST_ANCESTORS_TRIED 64

static bool holds(const struct nested_name *name, const struct mark *mark)
{
    return name->open_count > 0 || name->binned ||
           (mark->type == MARK_END && name->closed_ns >= mark->end_ns - END_SLACK_NS);
}

static void open_name(struct nesting *nesting, int index)
{
    struct nested_name *names = nesting->names.items;
    names[index].outer = nesting->innermost;
    names[index].inner = NO_NAME;
    if (nesting->innermost != NO_NAME)
        names[nesting->innermost].inner = index;
    nesting->innermost = index;
}

static void close_name(struct nesting *nesting, int index, int64_t time_ns)
{
    struct nested_name *names = nesting->names.items;
    struct nested_name *name = &names[index];
    name->closed_ns = time_ns;
    if (name->outer != NO_NAME)
        names[name->outer].inner = name->inner;
    *(name->inner == NO_NAME ? &nesting->innermost : &names[name->inner].outer) = name->outer;
}

bool nesting_add(struct nesting *nesting, int index, int stated, const struct mark *mark)
{
    while (nesting->names.count <= (size_t)index)
        if (!LIST_ADD(&nesting->names))
            return false;
    struct nested_name *names = nesting->names.items;
    struct nested_name *name = &names[index];
    /* A parent was always seen before its child, so there can be no cycle. */
    if (!name->seen) {
        bool is_known = (size_t)stated < nesting->names.count && names[stated].seen;
        name->parent = is_known ? stated : nesting->innermost;
        name->seen = true;
    }
    /* A bin does not say when its windows were open, so it proves nothing either way. */
    name->binned |= mark->type == MARK_BIN;
    if (mark->type == MARK_BIN)
        return true;
    for (int tried = 0; name->parent != NO_NAME && !holds(&names[name->parent], mark); tried++)
        name->parent = tried < MOST_ANCESTORS_TRIED ? names[name->parent].parent : NO_NAME;

    if (mark->type == MARK_BEGIN && name->open_count++ == 0)
        open_name(nesting, index);
    else if (mark->type == MARK_END && name->open_count > 0 && --name->open_count == 0)
        close_name(nesting, index, mark->end_ns);
    return true;
}
