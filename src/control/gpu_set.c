#include "control/gpu_set.h"

#include "base/clock.h"

#include <stdlib.h>
#include <unistd.h>

/* For a new setting to come into force, or a busy driver to take the old one. */
#define PATIENCE_NS (2 * NS_PER_S)
#define RETRY_NS (50 * NS_PER_MS)

/* Waits a little, unless it is too late to try again. */
static bool may_retry(int64_t deadline_ns)
{
    if (monotonic_ns() > deadline_ns)
        return false;
    sleep_until_ns(monotonic_ns() + RETRY_NS);
    return true;
}

static bool restore(const struct controlled_gpu *gpu, struct notes *failures)
{
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    struct error cause;
    do {
        if (gpu_try_restore(gpu, &cause))
            return true;
    } while (may_retry(deadline_ns));
    gpu_note_not_restored(gpu, &cause, failures);
    return false;
}

bool gpu_set_open(struct gpu_set *gpus, const struct selection *selection, struct error *error)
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
        struct controlled_gpu *gpu = LIST_ADD(&gpus->list);
        if (!gpu)
            return fail_out_of_memory(error);
        *gpu = (struct controlled_gpu){entry->sensor, control, .original = empty_setting(),
                                       .claim_fd = -1};
    }
    return gpus->list.count > 0 ||
           fail(error, "--power-limits needs an NVIDIA or AMD GPU, and none is selected; "
                       "'joules list' shows what is here");
}

void gpu_set_close(struct gpu_set *gpus)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (gpus->list.items[i].claim_fd >= 0)
            close(gpus->list.items[i].claim_fd);
    free(gpus->list.items);
    inventory_close(&gpus->inventory);
    *gpus = (struct gpu_set){0};
}

bool gpu_set_claim(struct gpu_set *gpus, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!gpu_claim(&gpus->list.items[i], error))
            return false;
    return true;
}

bool gpu_set_check(const struct gpu_set *gpus, const struct setting *settings, size_t count,
                   struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        for (size_t j = 0; j < count; j++)
            if (!gpu_check(&gpus->list.items[i], settings[j], error))
                return false;
    /* Writing the original setting shows both that we may, and that it can be put back. */
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!gpu_write(&gpus->list.items[i], gpus->list.items[i].original, error))
            return false;
    return true;
}

bool gpu_set_apply(const struct gpu_set *gpus, struct setting setting, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!gpu_write(&gpus->list.items[i], setting, error))
            return false;
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    struct error cause;
    while (!gpu_set_verify(gpus, setting, &cause))
        if (!may_retry(deadline_ns))
            return fail(error, "the limit of %s did not take: %s", setting_label(setting).text,
                        cause.message);
    return true;
}

bool gpu_set_verify(const struct gpu_set *gpus, struct setting setting, struct error *error)
{
    for (size_t i = 0; i < gpus->list.count; i++)
        if (!gpu_verify(&gpus->list.items[i], setting, error))
            return false;
    return true;
}

bool gpu_set_restore(const struct gpu_set *gpus, struct notes *failures)
{
    bool restored = true;
    for (size_t i = 0; i < gpus->list.count; i++)
        restored &= restore(&gpus->list.items[i], failures);
    return restored;
}
