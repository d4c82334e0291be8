/* CPU and DRAM energy counters, from the powercap tree. AMD's Zen uses Intel's names. */
#include "sensors/source.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define UPDATE_PERIOD_S 0.001
#define COUNTER_FILE "energy_uj"

static const char permission_remedy[] =
    "Ask an administrator to run `chmod a+r /sys/class/powercap/intel-rapl*/energy_uj`, or to set "
    "that mode at each boot.";

struct zone {
    char folder[PATH_MAX];
    char top[20];  /* "package-0", "package-0-die-1" or "psys" */
    char part[12]; /* "core", "uncore" or "dram"; empty in a top zone */
    bool mmio;     /* a second way to the same counter */
    struct error cause;
};

static double read_counter_j(const struct zone *zone)
{
    double counter_j = sysfs_read_number(zone->folder, COUNTER_FILE) / 1e6;
    if (counter_j < 0)
        errno = EBADMSG;
    return counter_j < 0 ? NAN : counter_j;
}

static const char *rapl_read(void *device, unsigned wanted, struct sample *sample)
{
    struct zone *zone = device;
    if (!(wanted & BIT(COUNTER_J)))
        return NULL;
    double counter_j = read_counter_j(zone);
    sample_set(sample, COUNTER_J, counter_j);
    return isnan(counter_j) ? sysfs_failure(zone->folder, COUNTER_FILE, &zone->cause) : NULL;
}

/* The folder's numbers say nothing, except that intel-rapl:N:M lies in intel-rapl:N. */
static bool name_zone(const char *folder, struct zone *zone)
{
    char top_folder[PATH_MAX];
    COPY_STRING(zone->folder, folder);
    COPY_STRING(top_folder, folder);
    zone->mmio = strstr(basename(folder), "-mmio:") != NULL;
    char *part_number = strchr(strchr(basename(top_folder), ':') + 1, ':');
    if (part_number) {
        *part_number = '\0';
        if (!sysfs_read_text(folder, "name", zone->part, sizeof zone->part))
            return false;
    }
    return sysfs_read_text(top_folder, "name", zone->top, sizeof zone->top);
}

/* "package-1-die-0" and "psys-1" are of socket 1. The first platform zone is plain "psys". */
static int socket_of(const struct zone *zone)
{
    const char *dash = strchr(zone->top, '-');
    if (!dash)
        return strcmp(zone->top, "psys") == 0 ? 0 : UNKNOWN_SOCKET;
    const char *cursor = dash + 1;
    int64_t socket;
    return scan_integer(&cursor, &socket) && socket >= 0 && socket < INT_MAX ? (int)socket
                                                                             : UNKNOWN_SOCKET;
}

static enum kind kind_of(const struct zone *zone)
{
    if (strcmp(zone->part, "dram") == 0 || strcmp(zone->top, "dram") == 0)
        return KIND_MEMORY;
    return strncmp(zone->top, "psys", strlen("psys")) == 0 ? KIND_NODE : KIND_CPU;
}

static const char *title_of(const struct zone *zone)
{
    if (kind_of(zone) == KIND_MEMORY)
        return "DRAM";
    if (kind_of(zone) == KIND_NODE)
        return "Platform, less discrete GPUs";
    if (strcmp(zone->part, "core") == 0)
        return "CPU cores";
    return zone->part[0] ? "CPU uncore" : "CPU package";
}

static struct sensor *add_zone(struct discovery *found, const struct zone *zone)
{
    struct sensor *sensor = discovery_add_device(found, kind_of(zone), sizeof *zone);
    if (!sensor)
        return NULL;
    *(struct zone *)sensor->device = *zone;
    sensor->socket = socket_of(zone);
    sensor->reach = kind_of(zone) == KIND_NODE ? REACH_PLATFORM : REACH_OWN;

    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "rapl:%s%s%s%s", zone->top, zone->part[0] ? ":" : "",
             zone->part, zone->mmio ? ":mmio" : "");
    COPY_STRING(channel->uid, channel->id);
    snprintf(channel->name, sizeof channel->name, "%s%s", title_of(zone),
             zone->mmio ? " (MMIO copy)" : "");
    channel->shared = true;
    channel->quantities = BIT(COUNTER_J);
    channel->counter_period_s = UPDATE_PERIOD_S;
    channel->counter_range_j =
        fmax(sysfs_read_number(zone->folder, "max_energy_range_uj"), 0) / 1e6;
    return sensor;
}

/*
 * On some AMD CPUs every die shows the socket's one counter. A read of one die then lies between
 * two reads of another.
 */
static bool keeps_equal_values(const struct zone *first, const struct zone *second)
{
    const double clearly_apart_j = 100;
    for (int attempt = 0; attempt < 10; attempt++) {
        double before_j = read_counter_j(first);
        double between_j = read_counter_j(second);
        if (before_j <= between_j && between_j <= read_counter_j(first))
            return true;
        if (fabs(between_j - before_j) > clearly_apart_j)
            return false;
        sleep_until_ns(monotonic_ns() + NS_PER_MS);
    }
    return false;
}

static bool is_mirrored_die(const struct sensor *first, const struct sensor *second)
{
    const struct zone *one = first->device;
    const struct zone *other = second->device;
    return strstr(one->top, "-die-") && strstr(other->top, "-die-") &&
           first->socket == second->socket && strcmp(one->part, other->part) == 0 &&
           keeps_equal_values(one, other);
}

static bool is_copy(const struct zone *original, const struct zone *zone)
{
    return strcmp(original->top, zone->top) == 0 && strcmp(original->part, zone->part) == 0;
}

/* DRAM is a subzone of its package, yet additional to it. */
static bool is_part(const struct sensor *whole, const struct sensor *sensor)
{
    const struct zone *outer = whole->device;
    const struct zone *inner = sensor->device;
    return !outer->part[0] && strcmp(outer->top, inner->top) == 0 &&
           whole->channel.kind == sensor->channel.kind;
}

/* Whatever contains a zone comes before it, unless it cannot be read. */
static void place_zone(struct discovery *found, size_t index)
{
    struct sensor *sensor = &found->sensors.items[index];
    for (size_t i = 0; sensor->channel.quantities && i < found->sensors.count; i++) {
        const struct sensor *earlier = &found->sensors.items[i];
        if (i >= index && earlier->channel.quantities)
            continue;
        bool inside = is_copy(earlier->device, sensor->device) || is_part(earlier, sensor);
        if (!inside && is_mirrored_die(earlier, sensor)) {
            inside = true;
            notes_add(&sensor->notes, NOTE_MIRRORED_COUNTER,
                      "This die shows the same counter as %s, so it is counted once.",
                      earlier->channel.id);
        }
        if (inside) {
            COPY_STRING(sensor->channel.parent_uid, earlier->channel.uid);
            return;
        }
    }
}

static bool is_listed(const struct discovery *found, const struct zone *zone, bool or_as_copy)
{
    for (size_t i = 0; i < found->sensors.count; i++) {
        const struct zone *other = found->sensors.items[i].device;
        if ((or_as_copy || other->mmio == zone->mmio) && is_copy(other, zone))
            return true;
    }
    return false;
}

static void add_zones(struct discovery *found, const char *pattern, struct error *refusal)
{
    glob_t folders;
    sysfs_find(pattern, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        struct zone zone = {0};
        if (!name_zone(folders.gl_pathv[i], &zone) || is_listed(found, &zone, false))
            continue;
        int problem = isnan(read_counter_j(&zone)) ? errno : 0;
        bool refused = problem == EACCES || problem == EPERM;
        if (refused && !refusal->message[0])
            fail(refusal, "only root may read %s/" COUNTER_FILE, zone.folder);
        if (!refused && problem != ENOENT)
            add_zone(found, &zone);
    }
    globfree(&folders);
}

/* Whether a total that leaves the zone out would pass for the whole. */
static bool is_missed(const struct discovery *found, const struct zone *zone)
{
    if (zone->part[0] && kind_of(zone) == KIND_CPU)
        return false;
    for (size_t i = 0; i < found->sensors.count; i++)
        if ((found->sensors.items[i].channel.kind == KIND_NODE) == (kind_of(zone) == KIND_NODE))
            return !is_listed(found, zone, true);
    return false;
}

static void add_unreadable_zones(struct discovery *found)
{
    glob_t folders;
    sysfs_find("class/powercap/intel-rapl:*", &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        struct zone zone = {0};
        struct sensor *sensor = name_zone(folders.gl_pathv[i], &zone) && is_missed(found, &zone)
                                    ? add_zone(found, &zone)
                                    : NULL;
        if (!sensor)
            continue;
        sensor->channel.quantities = 0;
        read_counter_j(&zone);
        notes_add(&sensor->notes, NOTE_UNREADABLE, "%s, so a total that needs it is incomplete.",
                  sysfs_failure(zone.folder, COUNTER_FILE, &zone.cause));
    }
    globfree(&folders);
}

static void rapl_open(struct discovery *found)
{
    struct error refusal = {0};
    struct error refusal_of_copy = {0};
    add_zones(found, "class/powercap/intel-rapl:*", &refusal);
    add_zones(found, "class/powercap/intel-rapl-mmio:*", &refusal_of_copy);
    add_unreadable_zones(found);
    for (size_t i = 0; i < found->sensors.count; i++)
        place_zone(found, i);

    if (refusal.message[0])
        notes_add(&found->notes, NOTE_PERMISSION_DENIED, "CPU or DRAM energy is left out: %s. %s",
                  refusal.message, permission_remedy);
    if (found->sensors.count > 0)
        return;
    if (refusal.message[0])
        discovery_set_absent(found, refusal.message, permission_remedy);
    else
        discovery_set_absent(found, "there are no RAPL counters in /sys/class/powercap",
                             "On an Intel or AMD machine, load the intel_rapl_msr module. In a "
                             "container, mount the host's /sys and name it in JOULES_SYSFS_ROOT. "
                             "Most virtual machines have none.");
}

const struct source rapl_source = {
    .name = "rapl",
    .kind = KIND_CPU,
    .open = rapl_open,
    .read = rapl_read,
    .close = discovery_free_devices,
};
