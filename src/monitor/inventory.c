#include "monitor/inventory.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/quiet.h"
#include "monitor/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Without persistence mode, NVIDIA's driver takes seconds to wake eight GPUs. */
#define OPEN_TIMEOUT_S 8.0
#define CLOSE_TIMEOUT_NS (300 * NS_PER_MS)

/* A call into a driver, on a thread that can be left behind. */
struct errand {
    pthread_t thread;
    bool threaded;
};

static void *open_driver(void *argument)
{
    struct driver *driver = argument;
    driver->source->open(&driver->found);
    return NULL;
}

static void *close_driver(void *argument)
{
    struct driver *driver = argument;
    discovery_close(&driver->found, driver->source);
    free(driver);
    return NULL;
}

static struct errand start_errand(void *(*call)(void *), struct driver *driver, bool threadless)
{
    struct errand errand = {0};
    errand.threaded = !threadless && start_quiet_thread(&errand.thread, call, driver);
    if (!errand.threaded)
        call(driver);
    return errand;
}

/* False if it is still running, and then the driver is its thread's for ever. */
static bool finish_errand(struct errand errand, int64_t deadline_ns)
{
    while (errand.threaded) {
        /* The join takes wall-clock deadlines, so short ones keep a clock step from mattering. */
        struct timespec soon = ns_to_timespec(clock_read_ns(CLOCK_REALTIME) + 50 * NS_PER_MS);
        if (pthread_timedjoin_np(errand.thread, NULL, &soon) != ETIMEDOUT)
            break;
        if (monotonic_ns() > deadline_ns) {
            pthread_detach(errand.thread);
            return false;
        }
    }
    return true;
}

static double open_timeout_s(void)
{
    const char *setting = getenv("JOULES_DRIVER_TIMEOUT_S");
    double timeout_s;
    bool usable = setting && parse_decimal(setting, &timeout_s) && timeout_s > 0 && timeout_s < 1e6;
    return usable ? timeout_s : OPEN_TIMEOUT_S;
}

/* A driver that hangs has devices, so they are there with no figure rather than left out. */
static struct driver *stand_in_for(const struct source *source)
{
    enum kind kind = source_kind(source);
    struct driver *driver = calloc(1, sizeof *driver);
    struct sensor *sensor = driver ? discovery_add_sensor(&driver->found, kind) : NULL;
    if (!sensor) {
        free(driver);
        return NULL;
    }
    driver->source = source;
    driver->hung = true;
    fail(&driver->found.reason, "the driver did not answer within %g s", open_timeout_s());
    fail(&driver->found.remedy, "Look in the kernel log for a failed device. If the driver is only "
                                "slow to start, raise JOULES_DRIVER_TIMEOUT_S.");
    COPY_STRING(sensor->channel.id, source->name);
    COPY_STRING(sensor->channel.uid, source->name);
    COPY_STRING(sensor->channel.name, "unknown devices");
    notes_add(&sensor->notes, "driver_hung", "The %s source cannot be read: %s. %s", source->name,
              driver->found.reason.message, driver->found.remedy.message);
    if (kind_is_accelerator(kind))
        discovery_add_visible(&driver->found, 0);
    return driver;
}

static bool add_driver(struct inventory *inventory, struct driver *driver)
{
    if (!driver || !LIST_APPEND(&inventory->drivers, driver))
        return false;
    size_t first = inventory->entries.count;
    for (size_t i = 0; i < driver->found.sensors.count; i++)
        if (!LIST_APPEND(&inventory->entries,
                         (struct inventory_entry){&driver->found.sensors.items[i], driver, false}))
            return false;
    for (size_t i = 0; i < driver->found.visible.count; i++)
        if (!LIST_APPEND(&inventory->gpus, first + driver->found.visible.items[i]))
            return false;
    notes_add_all(&inventory->notes, &driver->found.notes);
    return true;
}

/* Opens them side by side, so that a slow one holds up no other. */
static bool open_sources(struct inventory *inventory, unsigned sources)
{
    struct driver *drivers[MAX_SOURCES] = {0};
    struct errand errands[MAX_SOURCES] = {0};
    int64_t deadline_ns = monotonic_ns() + s_to_ns(open_timeout_s());
    for (size_t i = 0; all_sources[i]; i++) {
        drivers[i] = sources & BIT(i) ? calloc(1, sizeof(struct driver)) : NULL;
        if (drivers[i]) {
            drivers[i]->source = all_sources[i];
            errands[i] = start_errand(open_driver, drivers[i], inventory->threadless);
        }
    }
    bool added = true;
    for (size_t i = 0; all_sources[i]; i++) {
        if (!(sources & BIT(i)))
            continue;
        bool finished = finish_errand(errands[i], deadline_ns);
        added &= add_driver(inventory, finished ? drivers[i] : stand_in_for(all_sources[i]));
    }
    return added;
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

static bool fill(struct inventory *inventory, const struct selection *selection,
                 struct error *error)
{
    unsigned sources;
    if (!parse_sources(selection->sources, &sources, error))
        return false;
    unsigned estimate = sources & estimate_bit();
    bool estimate_named = estimate && selection->sources;
    if (!open_sources(inventory, estimate_named ? sources : sources & ~estimate) ||
        !link_entries(inventory))
        return fail_out_of_memory(error);
    if ((selection->sources && !check_present(inventory, error)) ||
        !select_devices(inventory, selection, error))
        return false;
    if (estimate && !estimate_named && !selection->measured_only && !has_own_sensor(inventory)) {
        size_t first = inventory->entries.count;
        if (!open_sources(inventory, estimate))
            return fail_out_of_memory(error);
        for (size_t i = first; i < inventory->entries.count; i++)
            inventory->entries.items[i].selected = true;
        note_if_absent(inventory, inventory->drivers.items[inventory->drivers.count - 1]);
    }
    return !selection->measured_only || check_measured(inventory, error);
}

bool inventory_open(struct inventory *inventory, const struct selection *selection,
                    struct error *error)
{
    *inventory = (struct inventory){.threadless = selection->threadless};
    if (fill(inventory, selection, error))
        return true;
    inventory_close(inventory);
    return false;
}

void inventory_close(struct inventory *inventory)
{
    int64_t deadline_ns = monotonic_ns() + CLOSE_TIMEOUT_NS;
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        struct driver *driver = inventory->drivers.items[i];
        bool cannot_block = driver->found.sensors.count == 0 || inventory->threadless;
        if (driver->hung) {
            discovery_free(&driver->found);
            free(driver);
        } else {
            finish_errand(start_errand(close_driver, driver, cannot_block), deadline_ns);
        }
    }
    free(inventory->drivers.items);
    free(inventory->entries.items);
    free(inventory->gpus.items);
    notes_free(&inventory->notes);
    *inventory = (struct inventory){0};
}
