/*
 * A model of CPU power, for machines with no sensor. The simplest source, and so the template.
 *
 * Each logical CPU draws a fixed power when idle and another when busy. The defaults are Cloud
 * Carbon Footprint's averages for AWS processors, which come from SPECpower results.
 */
#include "sensors/source.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "sensors/processes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IDLE_W_PER_CPU 0.74
#define BUSY_W_PER_CPU 3.5

struct power_model {
    double idle_w, busy_w; /* the whole machine's */
    double cpus, tick_s;
};

static bool take_override(const char *variable, double *power_w)
{
    const char *value = getenv(variable);
    return !value || !*value || (parse_decimal(value, power_w) && *power_w > 0);
}

static void describe(struct sensor *sensor, const struct power_model *model)
{
    struct channel *channel = &sensor->channel;
    COPY_STRING(channel->id, "estimate:cpu");
    COPY_STRING(channel->uid, "estimate:cpu");
    COPY_STRING(channel->name, "CPU (estimate)");
    channel->shared = channel->estimated = true;
    channel->quantities = BIT(COUNTER_J);
    channel->counter_period_s = model->tick_s;
    channel->rated_power_w = model->busy_w;
    notes_add(&sensor->notes, NOTE_ESTIMATE,
              "This is an estimate, not a measurement: it models the whole machine's CPUs as "
              "drawing %.3g W idle and %.3g W busy. JOULES_ESTIMATE_IDLE_W and "
              "JOULES_ESTIMATE_BUSY_W set those. `joules list` says why no sensor is used.",
              model->idle_w, model->busy_w);
}

static void estimate_open(struct discovery *found)
{
    double cpus = fmax((double)sysconf(_SC_NPROCESSORS_ONLN), 1);
    struct power_model model = {cpus * IDLE_W_PER_CPU, cpus * BUSY_W_PER_CPU, cpus,
                                1 / (double)sysconf(_SC_CLK_TCK)};
    if (!take_override("JOULES_ESTIMATE_IDLE_W", &model.idle_w) ||
        !take_override("JOULES_ESTIMATE_BUSY_W", &model.busy_w) || model.busy_w < model.idle_w) {
        discovery_set_absent(found, "JOULES_ESTIMATE_IDLE_W or JOULES_ESTIMATE_BUSY_W is wrong",
                             "Set both to watts above 0, with idle no higher than busy.");
        return;
    }
    if (!(machine_busy_ticks() > 0)) {
        discovery_set_absent(found, "/proc/stat does not show how busy the CPUs are",
                             "Mount /proc, or run outside this sandbox.");
        return;
    }
    struct sensor *sensor = discovery_add_device(found, KIND_CPU, sizeof model);
    if (sensor) {
        *(struct power_model *)sensor->device = model;
        describe(sensor, &model);
    }
}

/* As a counter since boot, so that it is the same for every process that reads it. */
static const char *estimate_read(void *device, unsigned wanted, struct sample *sample)
{
    (void)wanted;
    const struct power_model *model = device;
    double busy_s = machine_busy_ticks() * model->tick_s / model->cpus;
    sample_set(sample, COUNTER_J,
               model->idle_w * ns_to_s(monotonic_ns()) + (model->busy_w - model->idle_w) * busy_s);
    return isnan(busy_s) ? "/proc/stat cannot be read" : NULL;
}

const struct source estimate_source = {
    .name = "estimate",
    .kind = KIND_CPU,
    .open = estimate_open,
    .read = estimate_read,
    .close = discovery_free_devices,
};
