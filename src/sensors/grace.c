/* ACPI power meters: the rails of NVIDIA's Grace superchips, and other servers' node meters. */
#include "sensors/source.h"

#include "base/number.h"
#include "base/text.h"
#include "sensors/sysfs.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define POWER_FILE "power1_average"
#define SLOW_AVERAGE_S 2.0
#define SOCKET_WORD "socket"

/* From the widest to the narrowest. */
enum rail {
    RAIL_MODULE,
    RAIL_GRACE,
    RAIL_CPU,
    RAIL_SYSIO,
    RAIL_DRAM,
    RAIL_UNKNOWN
};

/* The first label is Grace's. The others are those of NVIDIA's later platforms, Vera among them. */
static const struct {
    const char *labels[3], *id_suffix;
    enum kind kind;
    enum rail inside_all_before; /* each rail that comes before that one contains it */
    enum reach reach;
} rails[] = {
    [RAIL_MODULE] = {{"Module Power Socket "}, ":module", KIND_MODULE, RAIL_MODULE, REACH_MODULE},
    [RAIL_GRACE] = {{"Grace Power Socket ", "Total Power ", "Total Input Power "},
                    "",
                    KIND_CPU,
                    RAIL_GRACE,
                    REACH_SOCKET},
    [RAIL_CPU] = {{"CPU Power Socket ", "CPU Rail Power ", "CPU Rail Input Power "},
                  ":cpu",
                  KIND_CPU,
                  RAIL_CPU,
                  REACH_OWN},
    [RAIL_SYSIO] = {{"SysIO Power Socket ", "SoC Rail Power ", "SoC Rail Input Power "},
                    ":sysio",
                    KIND_CPU,
                    RAIL_CPU,
                    REACH_OWN},
    [RAIL_DRAM] =
        {{NULL, "DRAM Power in ", "DRAM Input Power "}, ":dram", KIND_MEMORY, RAIL_CPU, REACH_OWN},
    [RAIL_UNKNOWN] = {{NULL}, "", KIND_CPU, RAIL_CPU, REACH_OWN},
};

struct grace_meter {
    char folder[PATH_MAX];
    char label[80];
    char acpi_name[32]; /* "ACPI000D:00", which unlike the hwmon number survives a reload */
    enum rail rail;
    struct error cause;
};

static const char *grace_read(void *device, unsigned wanted, struct sample *sample)
{
    struct grace_meter *meter = device;
    if (!(wanted & BIT(POWER_W)))
        return NULL;
    double power_w = sysfs_read_power_w(meter->folder, POWER_FILE, &meter->cause);
    sample_set(sample, POWER_W, power_w);
    return isnan(power_w) ? meter->cause.message : NULL;
}

/* Linux 6.15 moved the files from hwmonN/device to hwmonN. */
static bool find_meter(const char *hwmon, struct grace_meter *meter)
{
    snprintf(meter->folder, sizeof meter->folder, "%s%s", hwmon,
             sysfs_exists(hwmon, POWER_FILE) ? "" : "/device");
    if (!sysfs_exists(meter->folder, POWER_FILE))
        return false;
    if (!sysfs_link_name(hwmon, "device", meter->acpi_name, sizeof meter->acpi_name))
        COPY_STRING(meter->acpi_name, basename(hwmon));
    return sysfs_read_text(meter->folder, "power1_oem_info", meter->label, sizeof meter->label) ||
           sysfs_text_is(hwmon, "name", "power_meter") ||
           sysfs_text_is(hwmon, "device/name", "power_meter");
}

static int socket_in_label(const char *label)
{
    const char *cursor = strcasestr(label, SOCKET_WORD);
    if (!cursor)
        return UNKNOWN_SOCKET;
    cursor += strlen(SOCKET_WORD);
    cursor += strspn(cursor, " _-#");
    int64_t socket;
    return scan_integer(&cursor, &socket) && socket >= 0 && socket < INT_MAX ? (int)socket
                                                                             : UNKNOWN_SOCKET;
}

static enum rail rail_in_label(const char *label)
{
    for (enum rail rail = RAIL_MODULE; rail < RAIL_UNKNOWN; rail++) {
        for (size_t i = 0; i < COUNT_OF(rails[rail].labels); i++) {
            const char *start = rails[rail].labels[i];
            if (start && strncasecmp(label, start, strlen(start)) == 0)
                return rail;
        }
    }
    return RAIL_UNKNOWN;
}

/* Some firmware passes other figures through a power meter, and a regulator's output too. */
static bool is_power_drawn(const char *label)
{
    return !strcasestr(label, "energy in") && !strcasestr(label, "throt") &&
           !strcasestr(label, "rail output");
}

static struct sensor *add_meter(struct discovery *found, const struct grace_meter *meter,
                                enum kind kind)
{
    struct sensor *sensor = discovery_add_device(found, kind, sizeof *meter);
    if (!sensor)
        return NULL;
    *(struct grace_meter *)sensor->device = *meter;
    double window_s = fmax(sysfs_read_number(meter->folder, "power1_average_interval"), 0) / 1e3;
    sensor->channel.quantities = BIT(POWER_W);
    sensor->channel.power = (struct timing){fmin(window_s, 1), window_s};
    sensor->channel.shared = kind != KIND_MODULE;
    if (window_s > SLOW_AVERAGE_S)
        notes_add(&sensor->notes, NOTE_SLOW_SENSOR,
                  "This meter averages over %.0f s, so trust it only for runs much longer than "
                  "that. Root can lower %s/power1_average_interval.",
                  window_s, meter->folder);
    return sensor;
}

static const struct sensor *find_rail(const struct discovery *found, int socket, enum rail rail)
{
    for (size_t i = 0; i < found->sensors.count; i++) {
        const struct sensor *sensor = &found->sensors.items[i];
        if (sensor->socket == socket && ((const struct grace_meter *)sensor->device)->rail == rail)
            return sensor;
    }
    return NULL;
}

static void add_rail(struct discovery *found, struct grace_meter *meter, int socket)
{
    meter->rail = rail_in_label(meter->label);
    if (find_rail(found, socket, meter->rail))
        meter->rail = RAIL_UNKNOWN;
    struct sensor *sensor = add_meter(found, meter, rails[meter->rail].kind);
    if (!sensor)
        return;
    sensor->socket = socket;
    sensor->reach = rails[meter->rail].reach;

    struct channel *channel = &sensor->channel;
    if (meter->rail == RAIL_UNKNOWN)
        snprintf(channel->id, sizeof channel->id, "grace:%d:%.24s", socket, meter->acpi_name);
    else
        snprintf(channel->id, sizeof channel->id, "grace:%d%s", socket,
                 rails[meter->rail].id_suffix);
    COPY_STRING(channel->uid, channel->id);
    COPY_STRING(channel->name, meter->label);
}

/* Many servers declare a meter that their firmware never fills. It must not stand for the node. */
static void add_node_meter(struct discovery *found, struct grace_meter *meter, int *count,
                           struct error *problem)
{
    if (sysfs_read_number(meter->folder, "power1_is_battery") == 1 ||
        isnan(sysfs_read_power_w(meter->folder, POWER_FILE, problem)))
        return;
    struct sensor *sensor = add_meter(found, meter, KIND_NODE);
    if (!sensor)
        return;
    sensor->reach = REACH_SUPPLY;
    sensor->channel.coarse = true;
    sensor->min_step_s = 0.5; /* a read may be a round trip to the management controller */
    snprintf(sensor->channel.id, sizeof sensor->channel.id, "acpi:%d", (*count)++);
    snprintf(sensor->channel.uid, sizeof sensor->channel.uid, "acpi:%s", meter->acpi_name);
    COPY_STRING(sensor->channel.name, "Whole node (ACPI meter)");
}

static void place_rail(const struct discovery *found, struct sensor *sensor)
{
    enum rail rail = ((const struct grace_meter *)sensor->device)->rail;
    for (enum rail outer = RAIL_MODULE; outer < rails[rail].inside_all_before; outer++) {
        const struct sensor *parent = find_rail(found, sensor->socket, outer);
        if (parent)
            COPY_STRING(sensor->channel.parent_uid, parent->channel.uid);
    }
    if (rail != RAIL_UNKNOWN)
        return;
    notes_add(&sensor->notes, NOTE_UNKNOWN_RAIL,
              "joules does not know what \"%s\" covers, so it is in no total.",
              sensor->channel.name);
    sensor->channel.fallback = true;
    if (!sensor->channel.parent_uid[0])
        sensor->channel.quantities = 0;
}

static void grace_open(struct discovery *found)
{
    struct error problem = {0};
    int node_meter_count = 0;
    glob_t hwmons;
    sysfs_find("class/hwmon/hwmon*", &hwmons);
    for (size_t i = 0; i < hwmons.gl_pathc; i++) {
        struct grace_meter meter = {0};
        if (!find_meter(hwmons.gl_pathv[i], &meter) || !is_power_drawn(meter.label))
            continue;
        int socket = socket_in_label(meter.label);
        if (socket != UNKNOWN_SOCKET)
            add_rail(found, &meter, socket);
        else if (strcasestr(meter.label, SOCKET_WORD))
            notes_add(&found->notes, NOTE_UNKNOWN_RAIL,
                      "joules does not know what the meter \"%s\" covers, so it is not read.",
                      meter.label);
        else
            add_node_meter(found, &meter, &node_meter_count, &problem);
    }
    globfree(&hwmons);

    for (size_t i = 0; i < found->sensors.count; i++)
        if (found->sensors.items[i].socket != UNKNOWN_SOCKET)
            place_rail(found, &found->sensors.items[i]);
    if (discovery_is_readable(found))
        return;
    if (problem.message[0]) {
        fail(&found->reason, "the ACPI power meter gives no reading: %s", problem.message);
        fail(&found->remedy, "Ask an administrator to enable power metering in the firmware.");
    } else {
        discovery_set_absent(found, "there is no known ACPI power meter in /sys/class/hwmon",
                             "On Grace or another server that has one, load the acpi_power_meter "
                             "module.");
    }
}

const struct source grace_source = {
    .name = "grace",
    .kind = KIND_CPU,
    .open = grace_open,
    .read = grace_read,
    .close = discovery_free_devices,
};
