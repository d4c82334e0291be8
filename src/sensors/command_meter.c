#include "sensors/command_meter.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

/* Most BMCs update once a second, or less often. */
#define UPDATE_PERIOD_S 1.0
/* The readings at a run's edges come close together, and one run of the command serves them. */
#define FRESH_S 0.5
/* A slow command rests for half as long as it runs. */
#define STEP_PER_RUN_TIME 1.5

bool command_meter_run(struct command_meter *meter)
{
    const char *arguments[1 + COUNT_OF(meter->arguments)] = {meter->program};
    memcpy(arguments + 1, meter->arguments, sizeof meter->arguments);
    struct subprocess_result result;
    int64_t began_ns = monotonic_ns();
    bool ran = subprocess_run(meter->name, arguments, meter->folder, meter->timeout_s, &result);
    meter->ended_ns = monotonic_ns();
    meter->took_s = ns_to_s(meter->ended_ns - began_ns);
    meter->is_missing = result.is_missing;
    meter->cause = result.failure;
    meter->power_w = ran ? meter->parse_w(text_string(&result.output), &meter->cause) : NAN;
    text_free(&result.output);
    if (meter->power_w <= 0 || means_unknown(meter->power_w)) {
        fail(&meter->cause, "%s gives %.0f W, which is no reading", meter->name, meter->power_w);
        meter->power_w = NAN;
    }
    return !isnan(meter->power_w);
}

struct sensor *command_meter_add(struct discovery *found, const struct command_meter *meter,
                                 const char *id)
{
    struct sensor *sensor = discovery_add_device(found, KIND_NODE, sizeof *meter);
    if (!sensor)
        return NULL;
    *(struct command_meter *)sensor->device = *meter;
    double took_s = isnan(meter->power_w) ? 0 : meter->took_s;
    sensor->min_step_s = fmax(UPDATE_PERIOD_S, STEP_PER_RUN_TIME * took_s);
    struct channel *channel = &sensor->channel;
    COPY_STRING(channel->id, id);
    COPY_STRING(channel->uid, id);
    channel->shared = channel->coarse = true;
    channel->quantities = BIT(POWER_W);
    channel->power = (struct timing){.period_s = UPDATE_PERIOD_S};
    return sensor;
}

const char *command_meter_read(void *device, unsigned wanted, struct sample *sample)
{
    struct command_meter *meter = device;
    if (!(wanted & BIT(POWER_W)))
        return NULL;
    if (monotonic_ns() - meter->ended_ns + s_to_ns(meter->took_s / 2) > s_to_ns(FRESH_S))
        command_meter_run(meter);
    sample_set(sample, POWER_W, meter->power_w);
    return isnan(meter->power_w) ? meter->cause.message : NULL;
}
