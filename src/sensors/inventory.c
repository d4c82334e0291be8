#include "sensors/inventory.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "sensors/omissions.h"
#include "sensors/selection.h"

#include <stdlib.h>
#include <string.h>

#define CLOSE_TIMEOUT_NS (300 * NS_PER_MS)
/* While it looks for devices: a folder, and a file in it. */
#define DESCRIPTORS_PER_SOURCE 2

/* A source that cannot open a file would look absent, and its devices be left out unsaid. */
static bool check_descriptors(unsigned sources, struct error *error)
{
    int needed = COUNT_IN(sources) * DESCRIPTORS_PER_SOURCE;
    return has_spare_descriptors(needed) ||
           fail(error, "too many open files: looking for devices takes %d more; raise `ulimit -n`",
                needed);
}

/* Opens them side by side, so that a slow one holds up no other. */
static bool open_sources(struct inventory *inventory, const struct selection *selection,
                         unsigned sources)
{
    struct request request = {selection->sources != NULL, selection->no_late_devices,
                              selection->meter_command, selection->meter_from_outer_run};
    struct driver *drivers[MAX_SOURCES] = {0};
    int64_t began_ns = monotonic_ns();
    for (size_t i = 0; all_sources[i]; i++)
        if (sources & BIT(i))
            drivers[i] = driver_start(all_sources[i], request, selection->threadless);
    bool added = true;
    for (size_t i = 0; all_sources[i]; i++) {
        struct driver *driver =
            driver_await(drivers[i], began_ns + s_to_ns(driver_timeout_s(all_sources[i])));
        if (sources & BIT(i))
            added &= driver && LIST_APPEND(&inventory->drivers, driver);
    }
    return added;
}

static bool add_entries(struct inventory *inventory, struct driver *driver, bool selected)
{
    for (size_t i = 0; driver->as_found && i < driver->found.sensors.count; i++) {
        struct sensor *sensor = &driver->found.sensors.items[i];
        sensor->channel = driver->as_found[i];
        if (!LIST_APPEND(&inventory->entries, (struct inventory_entry){sensor, driver, selected}))
            return false;
    }
    return driver->as_found != NULL;
}

static bool link_entries(struct inventory *inventory)
{
    struct sensor **sensors = calloc(inventory->entries.count + 1, sizeof(struct sensor *));
    if (!sensors)
        return false;
    for (size_t i = 0; i < inventory->entries.count; i++)
        sensors[i] = inventory->entries.items[i].sensor;
    link_sensors(sensors, inventory->entries.count);
    free(sensors);
    return true;
}

static bool list_gpus(struct inventory *inventory)
{
    size_t first = 0;
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        const struct discovery *found = &inventory->drivers.items[i]->found;
        for (size_t gpu = 0; gpu < found->visible.count; gpu++)
            if (!found->sensors.items[found->visible.items[gpu]].superseded &&
                !LIST_APPEND(&inventory->gpus, first + found->visible.items[gpu]))
                return false;
        first += found->sensors.count;
    }
    return true;
}

/* Makes the entries from the drivers, and selects among them. */
static bool arrange(struct inventory *inventory, struct error *error)
{
    inventory->entries.count = inventory->gpus.count = 0;
    notes_free(&inventory->notes);
    for (size_t i = 0; i < inventory->drivers.count; i++)
        if (!add_entries(inventory, inventory->drivers.items[i], false))
            return fail_out_of_memory(error);
    if (!link_entries(inventory) || !list_gpus(inventory))
        return fail_out_of_memory(error);
    note_omissions(inventory);
    return select_devices(inventory, &inventory->selection, error);
}

static bool add_estimate(struct inventory *inventory, const struct selection *selection)
{
    if (!open_sources(inventory, selection, estimate_bit()))
        return false;
    struct driver *driver = inventory->drivers.items[inventory->drivers.count - 1];
    note_if_absent(inventory, driver);
    return add_entries(inventory, driver, true);
}

static bool keep_selection(struct inventory *inventory, const struct selection *selection)
{
    int *gpus = selection->gpus ? calloc(selection->gpu_count + 1, sizeof *gpus) : NULL;
    if (gpus)
        memcpy(gpus, selection->gpus, selection->gpu_count * sizeof *gpus);
    struct selection *kept = &inventory->selection;
    *kept = *selection;
    kept->meter_command = NULL;
    kept->sources = selection->sources ? strdup(selection->sources) : NULL;
    kept->devices = selection->devices ? strdup(selection->devices) : NULL;
    kept->gpus = gpus;
    return !kept->sources == !selection->sources && !kept->devices == !selection->devices &&
           !kept->gpus == !selection->gpus;
}

static bool fill(struct inventory *inventory, const struct selection *selection,
                 struct error *error)
{
    unsigned sources;
    if (!keep_selection(inventory, selection))
        return fail_out_of_memory(error);
    if (!parse_sources(selection, &sources, error) || !check_descriptors(sources, error))
        return false;
    unsigned estimate = sources & estimate_bit();
    bool estimate_named = estimate && selection->sources;
    if (!open_sources(inventory, selection, estimate_named ? sources : sources & ~estimate))
        return fail_out_of_memory(error);
    if (!check_present(inventory, selection, error) || !arrange(inventory, error))
        return false;
    if (estimate && !estimate_named && !selection->measured_only && !has_own_sensor(inventory) &&
        !add_estimate(inventory, selection))
        return fail_out_of_memory(error);
    return !selection->measured_only || check_measured(inventory, error);
}

bool inventory_open(struct inventory *inventory, const struct selection *selection,
                    struct error *error)
{
    *inventory = (struct inventory){0};
    if (fill(inventory, selection, error))
        return true;
    inventory_close(inventory);
    return false;
}

void inventory_close(struct inventory *inventory)
{
    int64_t deadline_ns = monotonic_ns() + CLOSE_TIMEOUT_NS;
    for (size_t i = 0; i < inventory->drivers.count; i++)
        driver_close(inventory->drivers.items[i], inventory->selection.threadless, deadline_ns);
    free(inventory->drivers.items);
    free(inventory->entries.items);
    free(inventory->gpus.items);
    free((char *)inventory->selection.sources);
    free((char *)inventory->selection.devices);
    free((int *)inventory->selection.gpus);
    notes_free(&inventory->notes);
    *inventory = (struct inventory){0};
}

bool inventory_take_late(struct inventory *inventory)
{
    bool any = false;
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        struct driver **driver = &inventory->drivers.items[i];
        struct driver *successor = driver_take_successor(*driver, inventory->selection.threadless);
        if (successor)
            *driver = successor;
        any |= successor != NULL;
    }
    struct error error;
    if (any && !arrange(inventory, &error))
        notes_add(&inventory->notes, NOTE_SOURCE_FAILED, "Once the driver answered, %s.",
                  error.message);
    return any;
}
