#include "control/gpu.h"

#include "control/claim.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define SAME_LIMIT_W 0.0005

static bool is_same_limit(double one_w, double other_w)
{
    return fabs(one_w - other_w) < SAME_LIMIT_W;
}

static bool read_limit(const struct controlled_gpu *gpu, struct power_limit *limit,
                       struct error *error)
{
    struct error cause;
    return gpu->limit_control->get(gpu->sensor, limit, &cause) ||
           fail(error, "cannot read the power limit of %s: %s", gpu->sensor->channel.id,
                cause.message);
}

static bool take_claim(struct controlled_gpu *gpu, uint64_t tree_tag, struct error *error)
{
    const struct channel *channel = &gpu->sensor->channel;
    gpu->claim_fd = claim_open(channel->uid, tree_tag);
    if (gpu->claim_fd >= 0)
        return true;
    if (errno != EADDRINUSE)
        return fail(error, "cannot reserve %s for this sweep: %s", channel->id, strerror(errno));
    return fail(error,
                "another 'joules bench' is setting the power limit of %s; wait for it to end, or "
                "choose other GPUs with --devices",
                channel->id);
}

static bool has_original_limit(const struct controlled_gpu *gpu, struct error *cause)
{
    struct power_limit now;
    return gpu->limit_control->get(gpu->sensor, &now, cause) &&
           (is_same_limit(now.set_w, gpu->original.power_limit_w) ||
            fail(cause, "it stays at %.10g W", now.set_w));
}

bool gpu_claim(struct controlled_gpu *gpu, struct error *error)
{
    struct power_limit limit;
    /* The first read is only for the tag: until we have the claim, the limit may be another's. */
    if (!read_limit(gpu, &limit, error) || !take_claim(gpu, limit.tree_tag, error) ||
        !read_limit(gpu, &limit, error))
        return false;
    gpu->min_limit_w = limit.min_w;
    gpu->max_limit_w = limit.max_w;
    gpu->original.power_limit_w = limit.set_w;
    return true;
}

bool gpu_check(const struct controlled_gpu *gpu, struct setting setting, struct error *error)
{
    const struct channel *channel = &gpu->sensor->channel;
    double limit_w = setting.power_limit_w;
    return isnan(limit_w) || (limit_w >= gpu->min_limit_w && limit_w <= gpu->max_limit_w) ||
           fail(error, "%.10g W is out of range: %s (%s) takes limits from %.10g to %.10g W",
                limit_w, channel->id, channel->name, gpu->min_limit_w, gpu->max_limit_w);
}

bool gpu_write(const struct controlled_gpu *gpu, struct setting setting, struct error *error)
{
    struct error cause;
    return isnan(setting.power_limit_w) ||
           gpu->limit_control->set(gpu->sensor, setting.power_limit_w, &cause) ||
           fail(error, "cannot set the power limit of %s: %s", gpu->sensor->channel.id,
                cause.message);
}

bool gpu_verify(const struct controlled_gpu *gpu, struct setting setting, struct error *error)
{
    if (isnan(setting.power_limit_w))
        return true;
    const char *id = gpu->sensor->channel.id;
    struct power_limit now;
    if (!read_limit(gpu, &now, error))
        return false;
    if (!is_same_limit(now.set_w, setting.power_limit_w))
        return fail(error, "%s reads back %.10g W", id, now.set_w);
    if (!is_same_limit(now.enforced_w, setting.power_limit_w))
        return fail(error, "something else, such as the server's firmware, holds %s at %.10g W", id,
                    now.enforced_w);
    return true;
}

bool gpu_try_restore(const struct controlled_gpu *gpu, struct error *cause)
{
    if (isnan(gpu->original.power_limit_w))
        return true;
    /* A refusal is harmless if the limit is right anyway. If not, the refusal is the cause. */
    struct error ignored;
    bool accepted = gpu->limit_control->set(gpu->sensor, gpu->original.power_limit_w, cause);
    return has_original_limit(gpu, accepted ? cause : &ignored);
}

void gpu_note_not_restored(const struct controlled_gpu *gpu, const struct error *cause,
                           struct notes *notes)
{
    double limit_w = gpu->original.power_limit_w;
    struct text command = {0};
    gpu->limit_control->add_command(gpu->sensor, limit_w, &command);
    notes_add(notes, NOTE_LIMIT_NOT_RESTORED,
              "WARNING: THE POWER LIMIT OF %s WAS NOT PUT BACK to %.10g W: %s. To do it, run: %s",
              gpu->sensor->channel.id, limit_w, cause->message, text_string(&command));
    text_free(&command);
}
