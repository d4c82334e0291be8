/* Intel's discrete GPUs, Arc and Data Center Max, from the hwmon files of i915 and xe. */
#include "sensors/source.h"

#include "base/text.h"
#include "sensors/intel/affinity.h"
#include "sensors/intel/gpu.h"
#include "sensors/pci.h"
#include "sensors/render_node.h"
#include "sensors/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CARD_FILE "energy1_input"
#define PACKAGE_FILE "energy2_input" /* xe's, inside the card's if there are both */

static bool find_hwmon(const char *device, const char *name, char *hwmon, size_t size)
{
    bool found = false;
    glob_t hwmons;
    sysfs_find_below(device, "hwmon/hwmon*", &hwmons);
    for (size_t i = 0; i < hwmons.gl_pathc && !found; i++) {
        found = sysfs_text_is(hwmons.gl_pathv[i], "name", name);
        if (found)
            copy_string(hwmon, size, hwmons.gl_pathv[i]);
    }
    globfree(&hwmons);
    return found;
}

static bool find_tile_hwmon(const char *device, unsigned tile, char *hwmon, size_t size)
{
    char name[24];
    snprintf(name, sizeof name, "i915_gt%u", tile);
    return find_hwmon(device, name, hwmon, size);
}

static bool has_tile(const char *device, unsigned tile)
{
    char hwmon[PATH_MAX];
    char folder[24];
    snprintf(folder, sizeof folder, "tile%u", tile);
    return sysfs_exists(device, folder) || find_tile_hwmon(device, tile, hwmon, sizeof hwmon);
}

static struct intel_card survey_card(const char *device)
{
    struct intel_card card = {.tile_count = 1};
    while (card.tile_count < INTEL_MAX_TILES && has_tile(device, card.tile_count))
        card.tile_count++;
    glob_t nodes;
    sysfs_find_below(device, "drm/renderD*", &nodes);
    if (nodes.gl_pathc > 0)
        card.withheld = render_node_is_withheld(
            strtol(basename(nodes.gl_pathv[0]) + strlen("renderD"), NULL, 10));
    globfree(&nodes);
    return card;
}

static struct sensor *add_meter(struct discovery *found, const struct intel_meter *meter)
{
    struct sensor *sensor = discovery_add_device(found, KIND_GPU, sizeof *meter);
    if (!sensor)
        return NULL;
    *(struct intel_meter *)sensor->device = *meter;
    if (meter->counter_file)
        intel_describe_counter(&sensor->channel);
    return sensor;
}

static void add_part(struct discovery *found, const struct intel_meter *meter,
                     const struct channel *card, const char *part, bool shared)
{
    struct sensor *sensor = add_meter(found, meter);
    if (!sensor)
        return;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "%.24s:%.16s", card->id, part);
    snprintf(channel->uid, sizeof channel->uid, "%.64s:%.16s", card->uid, part);
    snprintf(channel->name, sizeof channel->name, "%.64s, %.16s", card->name, part);
    COPY_STRING(channel->parent_uid, card->uid);
    channel->shared = shared;
    sensor->is_part = true;
}

static void add_parts(struct discovery *found, struct intel_meter meter, struct channel channel,
                      const struct intel_card *card)
{
    if (strcmp(meter.counter_file, CARD_FILE) == 0 && sysfs_exists(meter.hwmon, PACKAGE_FILE)) {
        meter.counter_file = PACKAGE_FILE;
        add_part(found, &meter, &channel, "pkg", channel.shared);
    }
    meter.counter_file = CARD_FILE;
    for (unsigned tile = 0; tile < card->tile_count; tile++) {
        char part[16];
        snprintf(part, sizeof part, "tile%u", tile);
        if (find_tile_hwmon(meter.device, tile, meter.hwmon, sizeof meter.hwmon))
            add_part(found, &meter, &channel, part,
                     channel.shared && !(card->job_tiles & BIT(tile)));
    }
}

static struct intel_meter find_card_meter(const struct pci_device *device)
{
    struct intel_meter meter = {0};
    COPY_STRING(meter.device, device->folder);
    COPY_STRING(meter.card, device->folder);
    *strrchr(meter.card, '/') = '\0';
    if (!find_hwmon(meter.device, "xe", meter.hwmon, sizeof meter.hwmon) &&
        !find_hwmon(meter.device, "i915", meter.hwmon, sizeof meter.hwmon))
        COPY_STRING(meter.hwmon, meter.device);
    if (sysfs_exists(meter.hwmon, CARD_FILE))
        meter.counter_file = CARD_FILE;
    else if (sysfs_exists(meter.hwmon, PACKAGE_FILE))
        meter.counter_file = PACKAGE_FILE;
    return meter;
}

static void explain_card(struct sensor *sensor, const struct intel_card *card)
{
    unsigned job_tile_count = (unsigned)__builtin_popcount(card->job_tiles);
    sensor->channel.shared = job_tile_count > 0 && job_tile_count < card->tile_count;
    if (sensor->channel.shared)
        notes_add(&sensor->notes, NOTE_WHOLE_GPU,
                  "The job has %u of this card's %u tiles. The figure is the whole card's, with "
                  "its memory and any work on the rest.",
                  job_tile_count, card->tile_count);
    if (!(sensor->channel.quantities & ENERGY_QUANTITIES))
        notes_add(&sensor->notes, NOTE_UNREADABLE,
                  "This Intel GPU has no energy counter. It needs the i915 driver of Linux 6.2 or "
                  "later, or xe; a virtual function has none.");
}

static void add_card(struct discovery *found, const struct pci_device *device, size_t number,
                     const struct intel_card *card, bool counts_tiles)
{
    struct intel_meter meter = find_card_meter(device);
    struct sensor *sensor = add_meter(found, &meter);
    if (!sensor)
        return;
    struct channel *channel = &sensor->channel;
    snprintf(channel->id, sizeof channel->id, "intel:%zu", number);
    snprintf(channel->name, sizeof channel->name, "Intel GPU %04lx", device->device_id & 0xffff);
    COPY_STRING(channel->uid, device->address);
    intel_describe_status(sensor->device, channel);
    drm_clients_open(&((struct intel_meter *)sensor->device)->drm_clients, found->state,
                     device->folder, device->address);
    explain_card(sensor, card);
    int seen_count = counts_tiles ? __builtin_popcount(card->job_tiles) : card->job_tiles != 0;
    for (int i = 0; i < seen_count; i++)
        discovery_add_visible(found, found->sensors.count - 1);
    if (meter.counter_file)
        add_parts(found, meter, *channel, card);
}

/* A virtual function's energy is its card's, and the CPU's own graphics are in RAPL's package. */
static bool is_card_of_its_own(const struct pci_device *device)
{
    return find_card_meter(device).counter_file ||
           (!pci_is_in_intel_cpu(device) && !sysfs_exists(device->folder, "physfn"));
}

static void intel_open(struct discovery *found)
{
    struct pci_devices devices = {0};
    const struct pci_device *discrete[INTEL_MAX_CARDS];
    struct intel_card cards[INTEL_MAX_CARDS];
    size_t count = 0;
    pci_find_cards(PCI_VENDOR_INTEL, &devices);
    for (size_t i = 0; i < devices.list.count && count < INTEL_MAX_CARDS; i++) {
        if (is_card_of_its_own(&devices.list.items[i])) {
            discrete[count] = &devices.list.items[i];
            cards[count++] = survey_card(devices.list.items[i].folder);
        }
    }
    if (count > 0)
        found->state = calloc(1, sizeof(struct drm_openers));
    bool counts_tiles = count > 0 && intel_apply_affinity(cards, count, found);
    for (size_t i = 0; i < count; i++)
        add_card(found, discrete[i], i, &cards[i], counts_tiles);

    if (count > 0)
        discovery_set_absent(found, "no Intel GPU here has an energy counter",
                             "Use the i915 driver of Linux 6.2 or later, or xe.");
    else if (devices.list.count > 0)
        discovery_set_absent(found, "Intel's integrated graphics have no sensor of their own",
                             "They are inside the CPU package, which the rapl source measures.");
    else
        discovery_set_absent(found, "there is no Intel GPU in /sys/class/drm",
                             "On a machine that has one, load the i915 or xe driver.");
    free(devices.list.items);
}

static void intel_close(struct discovery *found)
{
    for (size_t i = 0; i < found->sensors.count; i++)
        drm_clients_free(&((struct intel_meter *)found->sensors.items[i].device)->drm_clients);
    drm_openers_free(found->state);
    discovery_free_devices(found);
}

const struct source intel_source = {
    .name = "intel",
    .kind = KIND_GPU,
    .pci_vendor = PCI_VENDOR_INTEL,
    .open = intel_open,
    .read = intel_read,
    .read_use = intel_read_use,
    .close = intel_close,
};
