/* NVIDIA's Jetson modules: the whole module, and the rails inside it. */
#include "sensors/source.h"

#include "base/text.h"
#include "sensors/jetson/rails.h"
#include "sensors/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MODULE_ID "jetson:0:module"
#define MAX_SUMMED_RAILS 6

/* The rails that add up to a module. The first row that a board has in full is its total. */
static const char *const totals[][MAX_SUMMED_RAILS] = {
    {"VDD_IN"},                                    /* TX1, TX2, NX, Orin Nano */
    {"POM_5V_IN"},                                 /* Nano */
    {"VIN"},                                       /* AGX Thor, with its carrier board */
    {"VDD_GPU", "VDD_CPU_SOC_MSS", "VIN_SYS_5V0"}, /* Thor on another carrier */
    {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"},  /* AGX Orin */
    {"GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"}, /* AGX Xavier */
};

/* The rails worth a channel of their own. Each lies inside the total, and none in another. */
static const struct listed_rail {
    const char *label;
    enum kind kind;
} parts[] = {
    {"GPU", KIND_GPU},
    {"VDD_GPU", KIND_GPU},
    {"VDD_SYS_GPU", KIND_GPU},
    {"POM_5V_GPU", KIND_GPU},
    {"VDD_GPU_SOC", KIND_GPU},
    {"VDD_CPU_GPU_CV", KIND_MODULE},
    {"CPU", KIND_CPU},
    {"VDD_CPU", KIND_CPU},
    {"VDD_SYS_CPU", KIND_CPU},
    {"POM_5V_CPU", KIND_CPU},
    {"VDD_CPU_CV", KIND_CPU},
    {"VDD_CPU_SOC_MSS", KIND_CPU},
    {"SOC", KIND_CPU},
    {"VDD_SOC", KIND_CPU},
    {"VDD_SYS_SOC", KIND_CPU},
    {"VDDRQ", KIND_MEMORY},
    {"VDD_DDR", KIND_MEMORY},
    {"VDD_SYS_DDR", KIND_MEMORY},
    {"VDDQ_VDD2_1V8AO", KIND_MEMORY},
};

struct rail_sum {
    struct jetson_rail rails[MAX_SUMMED_RAILS];
    size_t count;
    struct error cause;
};

static double sum_w(struct rail_sum *sum)
{
    double power_w = 0;
    for (size_t i = 0; i < sum->count; i++)
        power_w += jetson_rail_power_w(&sum->rails[i], &sum->cause);
    return power_w;
}

static const char *jetson_read(void *device, unsigned wanted, struct sample *sample)
{
    struct rail_sum *sum = device;
    if (!(wanted & BIT(POWER_W)))
        return NULL;
    double power_w = sum_w(sum);
    sample_set(sample, POWER_W, power_w);
    return isnan(power_w) ? sum->cause.message : NULL;
}

static bool gather(const struct jetson_rails *rails, const char *const *labels,
                   struct rail_sum *sum)
{
    for (sum->count = 0; sum->count < MAX_SUMMED_RAILS && labels[sum->count]; sum->count++) {
        const struct jetson_rail *rail = jetson_rail_named(rails, labels[sum->count]);
        if (!rail)
            return false;
        sum->rails[sum->count] = *rail;
    }
    return true;
}

static struct sensor *add_sum(struct discovery *found, const struct rail_sum *sum, enum kind kind)
{
    struct sensor *sensor = discovery_add_device(found, kind, sizeof *sum);
    if (!sensor)
        return NULL;
    *(struct rail_sum *)sensor->device = *sum;
    double period_s = sum->rails[0].period_s;
    sensor->channel.quantities = BIT(POWER_W);
    sensor->channel.power = (struct timing){period_s, period_s};
    sensor->channel.shared = true;
    return sensor;
}

static void add_part(struct discovery *found, const struct rail_sum *sum,
                     const struct listed_rail *part)
{
    struct sensor *sensor = add_sum(found, sum, part->kind);
    if (!sensor)
        return;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "jetson:0:%s", part->label);
    for (char *at = channel->id; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    COPY_STRING(channel->uid, channel->id);
    COPY_STRING(channel->name, part->label);
    COPY_STRING(channel->parent_uid, MODULE_ID);
    sensor->is_part = channel->gated = true;
}

static void add_module(struct discovery *found, const struct jetson_rails *rails,
                       struct rail_sum *sum)
{
    struct sensor *sensor = add_sum(found, sum, KIND_MODULE);
    if (!sensor)
        return;
    sensor->reach = REACH_SOC;
    COPY_STRING(sensor->channel.id, MODULE_ID);
    COPY_STRING(sensor->channel.uid, MODULE_ID);
    COPY_STRING(sensor->channel.name, "NVIDIA Jetson module");
    discovery_add_visible(found, 0); /* it is what CUDA calls the GPU */
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (gather(rails, (const char *[]){parts[i].label, NULL}, sum))
            add_part(found, sum, &parts[i]);
}

static void jetson_open(struct discovery *found)
{
    static const char root_remedy[] = "Older releases of JetPack let only root read the rails.";
    struct jetson_rails rails = {0};
    struct rail_sum sum = {0};
    jetson_find_rails(&rails);
    size_t row = 0;
    while (row < COUNT_OF(totals) && !gather(&rails, totals[row], &sum))
        row++;
    if (row < COUNT_OF(totals) && !isnan(sum_w(&sum)))
        add_module(found, &rails, &sum);
    else if (row < COUNT_OF(totals))
        discovery_set_absent(found, sum.cause.message, root_remedy);
    else if (rails.list.count == 0 && sysfs_has("bus/i2c/drivers/ina3221x/*/iio[:_]device*"))
        discovery_set_absent(found, "the names of the Jetson's rails cannot be read", root_remedy);
    else
        discovery_set_absent(found, "there are no rails of a known Jetson in /sys/bus/i2c",
                             "On a Jetson, load the ina3221 module. The Nano 2GB has no sensor.");
    free(rails.list.items);
}

const struct source jetson_source = {
    .name = "jetson",
    .kind = KIND_MODULE,
    .open = jetson_open,
    .read = jetson_read,
    .close = discovery_free_devices,
};
