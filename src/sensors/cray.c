/* HPE Cray's pm_counters: the blade's own meters, which any user may read. */
#include "sensors/source.h"

#include "base/number.h"
#include "base/text.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define USUAL_SCAN_HZ 10

struct cray_counter {
    char folder[PATH_MAX];
    char energy_file[32], power_file[32];
    struct error cause;
};

static const struct cray_component {
    const char *stem, *name;
    enum kind kind;
} parts[] = {
    {"cpu", "CPU", KIND_CPU},
    {"memory", "Memory", KIND_MEMORY},
    {"accel", "Accelerator", KIND_GPU},
};

/* "412 W 1700000000123456 us", with or without the time. The unit shows the number is whole. */
static double read_value(const char *folder, const char *file, char unit)
{
    char line[64];
    if (!sysfs_read_text(folder, file, line, sizeof line))
        return NAN;
    const char *cursor = line;
    int64_t value;
    if (scan_integer(&cursor, &value) && value >= 0 && cursor[0] == ' ' && cursor[1] == unit &&
        (cursor[2] == ' ' || cursor[2] == '\0'))
        return (double)value;
    errno = EBADMSG;
    return NAN;
}

static bool read_quantity(struct cray_counter *meter, enum quantity quantity, struct sample *sample)
{
    const char *file = quantity == POWER_W ? meter->power_file : meter->energy_file;
    double value = read_value(meter->folder, file, quantity == POWER_W ? 'W' : 'J');
    if (isnan(value))
        sysfs_failure(meter->folder, file, &meter->cause);
    sample_set(sample, quantity, value);
    return !isnan(value);
}

static const char *cray_read(void *device, unsigned wanted, struct sample *sample)
{
    struct cray_counter *meter = device;
    bool power_read = !(wanted & BIT(POWER_W)) || read_quantity(meter, POWER_W, sample);
    bool counter_read = !(wanted & BIT(COUNTER_J)) || read_quantity(meter, COUNTER_J, sample);
    return power_read && counter_read ? NULL : meter->cause.message;
}

/* The files are `prefix`energy and `prefix`power. NULL if there are none, or they are all zero. */
static struct sensor *add_meter(struct discovery *found, const char *folder, const char *prefix,
                                enum kind kind)
{
    struct cray_counter meter = {0};
    COPY_STRING(meter.folder, folder);
    snprintf(meter.energy_file, sizeof meter.energy_file, "%senergy", prefix);
    snprintf(meter.power_file, sizeof meter.power_file, "%spower", prefix);
    unsigned quantities = (sysfs_exists(folder, meter.energy_file) ? BIT(COUNTER_J) : 0) |
                          (sysfs_exists(folder, meter.power_file) ? BIT(POWER_W) : 0);
    if (!quantities || (read_value(folder, meter.energy_file, 'J') == 0 &&
                        read_value(folder, meter.power_file, 'W') == 0))
        return NULL;
    struct sensor *sensor = discovery_add_device(found, kind, sizeof meter);
    if (!sensor)
        return NULL;
    *(struct cray_counter *)sensor->device = meter;

    double scan_hz = sysfs_read_number(folder, "raw_scan_hz");
    double period_s = 1 / (scan_hz > 0 ? scan_hz : USUAL_SCAN_HZ);
    sensor->channel.quantities = quantities;
    /* Power is one sample at each scan, not a mean since the last. */
    sensor->channel.power = (struct timing){.period_s = period_s};
    sensor->channel.counter_period_s = period_s;
    sensor->channel.shared = true;
    return sensor;
}

static void add_node(struct discovery *found, const char *folder)
{
    struct sensor *sensor = add_meter(found, folder, "", KIND_NODE);
    if (!sensor)
        return;
    sensor->reach = REACH_NODE;
    COPY_STRING(sensor->channel.id, "cray:node");
    COPY_STRING(sensor->channel.uid, "cray:node");
    COPY_STRING(sensor->channel.name, "Whole node (Cray)");
}

/* `number` is empty for the meter of all such parts together. */
static bool add_part(struct discovery *found, const char *folder, const struct cray_component *part,
                     const char *number, const char *parent_uid)
{
    char prefix[24];
    snprintf(prefix, sizeof prefix, "%s%s_", part->stem, number);
    struct sensor *sensor = add_meter(found, folder, prefix, part->kind);
    if (!sensor)
        return false;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "cray:%s%s", part->stem, number);
    snprintf(channel->name, sizeof channel->name, "%s%s%s (Cray)", part->name, *number ? " " : "",
             number);
    COPY_STRING(channel->uid, channel->id);
    COPY_STRING(channel->parent_uid, parent_uid);
    /* Nothing says which accelN is which GPU, so a job gets all of them or none. */
    channel->fallback = true;
    return true;
}

static void add_parts(struct discovery *found, const char *folder,
                      const struct cray_component *part)
{
    const int most_per_node = 8;
    char parent_uid[24] = "";
    if (add_part(found, folder, part, "", ""))
        snprintf(parent_uid, sizeof parent_uid, "cray:%s", part->stem);
    for (int i = 0; i < most_per_node; i++) {
        const char number[] = {(char)('0' + i), '\0'};
        add_part(found, folder, part, number, parent_uid);
    }
}

static void cray_open(struct discovery *found)
{
    glob_t folders;
    sysfs_find("cray/pm_counters", &folders);
    if (folders.gl_pathc > 0) {
        add_node(found, folders.gl_pathv[0]);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            add_parts(found, folders.gl_pathv[0], &parts[i]);
    }
    globfree(&folders);
    if (found->sensors.count == 0)
        discovery_set_absent(found, "there are no counters in /sys/cray/pm_counters",
                             "Only the compute nodes of HPE Cray systems have them.");
}

const struct source cray_source = {
    .name = "cray",
    .kind = KIND_NODE,
    .open = cray_open,
    .read = cray_read,
    .close = discovery_free_devices,
};
