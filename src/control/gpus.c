#include "control/gpus.h"

#include "base/clock.h"
#include "control/claim.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAME_LIMIT_W 0.0005
/* For a new limit to come into force, or a busy driver to take the old one. */
#define PATIENCE_NS (2 * NS_PER_S)
#define RETRY_NS (50 * NS_PER_MS)

static bool is_same(double one_w, double other_w)
{
    return fabs(one_w - other_w) < SAME_LIMIT_W;
}

/* Waits a little, unless it is too late to try again. */
static bool may_retry(int64_t deadline_ns)
{
    if (monotonic_ns() > deadline_ns)
        return false;
    sleep_until_ns(monotonic_ns() + RETRY_NS);
    return true;
}

static bool read_limit(const struct swept_gpu *gpu, struct power_limit *limit, struct error *error)
{
    struct error cause;
    return gpu->control->get(gpu->sensor, limit, &cause) ||
           fail(error, "cannot read the power limit of %s: %s", gpu->sensor->channel.id,
                cause.message);
}

static bool write_limit(const struct swept_gpu *gpu, double limit_w, struct error *error)
{
    struct error cause;
    return gpu->control->set(gpu->sensor, limit_w, &cause) ||
           fail(error, "cannot set the power limit of %s: %s", gpu->sensor->channel.id,
                cause.message);
}

static bool claim(struct swept_gpu *gpu, struct error *error)
{
    const struct channel *channel = &gpu->sensor->channel;
    gpu->claim = claim_gpu(channel->uid, gpu->found.tree_tag);
    if (gpu->claim >= 0)
        return true;
    if (errno != EADDRINUSE)
        return fail(error, "cannot reserve %s for this sweep: %s", channel->id, strerror(errno));
    return fail(error,
                "another 'joules bench' is setting the power limit of %s; wait for it to end, or "
                "choose other GPUs with --devices",
                channel->id);
}

static bool check_range(const struct swept_gpu *gpu, double limit_w, struct error *error)
{
    const struct power_limit *range = &gpu->found;
    const struct channel *channel = &gpu->sensor->channel;
    return (limit_w >= range->min_w && limit_w <= range->max_w) ||
           fail(error, "%.10g W is out of range: %s (%s) takes limits from %.10g to %.10g W",
                limit_w, channel->id, channel->name, range->min_w, range->max_w);
}

static bool has_found_limit(const struct swept_gpu *gpu, struct error *cause)
{
    struct power_limit now;
    return gpu->control->get(gpu->sensor, &now, cause) &&
           (is_same(now.set_w, gpu->found.set_w) || fail(cause, "it stays at %.10g W", now.set_w));
}

bool gpus_open(struct swept_gpus *gpus, const struct selection *selection, struct error *error)
{
    if (!inventory_open(&gpus->inventory, selection, error))
        return false;
    for (size_t i = 0; i < gpus->inventory.entries.count; i++) {
        const struct inventory_entry *entry = &gpus->inventory.entries.items[i];
        const struct channel *channel = &entry->sensor->channel;
        const struct limit_control *control = entry->driver->source->limits;
        /* A fallback is built-in graphics, or a second view of a GPU that is here already. */
        if (!entry->selected || !kind_is_accelerator(channel->kind) || channel->fallback)
            continue;
        if (entry->driver->hung)
            return fail(error, "cannot set power limits on %s: %s", channel->id,
                        entry->driver->found.reason.message);
        if (!control)
            return fail(error, "%s has no power limit to set; leave it out with --devices",
                        channel->id);
        struct swept_gpu *gpu = LIST_ADD(&gpus->list);
        if (!gpu)
            return fail_out_of_memory(error);
        *gpu = (struct swept_gpu){entry->sensor, control, .claim = -1};
    }
    return gpus->list.count > 0 ||
           fail(error, "--power-limits needs an NVIDIA or AMD GPU, and none is selected; "
                       "'joules list' shows what is here");
}

void gpus_close(struct swept_gpus *gpus)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (gpus->list.items[i].claim >= 0)
            close(gpus->list.items[i].claim);
    free(gpus->list.items);
    inventory_close(&gpus->inventory);
    *gpus = (struct swept_gpus){0};
}

bool gpus_claim(struct swept_gpus *gpus, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++) {
        struct swept_gpu *gpu = &gpus->list.items[i];
        /* The first read only names the claim: it may show a limit that another sweep has set. */
        if (!read_limit(gpu, &gpu->found, error) || !claim(gpu, error) ||
            !read_limit(gpu, &gpu->found, error))
            return false;
    }
    return true;
}

bool gpus_check(const struct swept_gpus *gpus, const struct limit_list *limits, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!check_range(&gpus->list.items[i], limits->watts[0], error) ||
            !check_range(&gpus->list.items[i], limits->watts[limits->count - 1], error))
            return false;
    /* Setting the present limit shows both that we may, and that it can be put back. */
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!write_limit(&gpus->list.items[i], gpus->list.items[i].found.set_w, error))
            return false;
    return true;
}

bool gpus_set_limit(const struct swept_gpus *gpus, double limit_w, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!write_limit(&gpus->list.items[i], limit_w, error))
            return false;
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    struct error cause;
    while (!gpus_hold_limit(gpus, limit_w, &cause))
        if (!may_retry(deadline_ns))
            return fail(error, "the limit of %.10g W did not take: %s", limit_w, cause.message);
    return true;
}

bool gpus_hold_limit(const struct swept_gpus *gpus, double limit_w, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++) {
        const struct swept_gpu *gpu = &gpus->list.items[i];
        const char *id = gpu->sensor->channel.id;
        struct power_limit now;
        if (!read_limit(gpu, &now, error))
            return false;
        if (!is_same(now.set_w, limit_w))
            return fail(error, "%s reads back %.10g W", id, now.set_w);
        if (!is_same(now.enforced_w, limit_w))
            return fail(error, "something else, such as the server's firmware, holds %s at %.10g W",
                        id, now.enforced_w);
    }
    return true;
}

bool gpu_restore(const struct swept_gpu *gpu, struct error *cause)
{
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    do {
        struct error unchanged;
        bool accepted = gpu->control->set(gpu->sensor, gpu->found.set_w, cause);
        if (has_found_limit(gpu, accepted ? cause : &unchanged))
            return true;
    } while (may_retry(deadline_ns));
    return false;
}
