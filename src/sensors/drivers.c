#include "sensors/drivers.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/threads.h"
#include "sensors/pci.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Time for a waiting thread to wake. A judgement: it adds at most a tenth to a slow read. */
#define PAUSE_NS (SLOW_READ_NS / 10)

static void keep_as_found(struct driver *driver)
{
    driver->as_found = calloc(driver->found.sensors.count + 1, sizeof *driver->as_found);
    for (size_t i = 0; driver->as_found && i < driver->found.sensors.count; i++)
        driver->as_found[i] = driver->found.sensors.items[i].channel;
}

static void *open_source(void *argument)
{
    struct driver *driver = argument;
    driver->source->open(&driver->found);
    keep_as_found(driver);
    return NULL;
}

static void *close_source(void *argument)
{
    struct driver *driver = argument;
    char *meter_command = (char *)driver->found.request.meter_command;
    discovery_close(&driver->found, driver->source);
    free(meter_command);
    return NULL;
}

static void start(void *(*call)(void *), struct driver *driver, bool threadless)
{
    driver->threaded = !threadless && start_quiet_thread(&driver->thread, call, driver);
    if (!driver->threaded)
        call(driver);
}

/* False if its thread is still running. */
static bool finish(struct driver *driver, int64_t deadline_ns)
{
    while (driver->threaded) {
        /* The join takes wall-clock deadlines, so short ones keep a clock step from mattering. */
        int64_t wait_ns = earlier_ns(later_ns(deadline_ns - monotonic_ns(), 0), 50 * NS_PER_MS);
        struct timespec soon = ns_to_timespec(clock_read_ns(CLOCK_REALTIME) + wait_ns);
        driver->threaded = pthread_timedjoin_np(driver->thread, NULL, &soon) == ETIMEDOUT;
        if (wait_ns == 0)
            break;
    }
    return !driver->threaded;
}

/* Gives the placeholder a GPU number for each of the vendor's PCI devices, or at least one. */
static void number_devices(struct driver *placeholder)
{
    struct pci_devices bus = {0};
    pci_find_accelerators(placeholder->source->pci_vendor, &bus);
    for (size_t i = 0; i == 0 || i < bus.list.count; i++)
        discovery_add_visible(&placeholder->found, 0);
    free(bus.list.items);
}

/* A driver that is late has devices, so they are there with no figure rather than left out. */
static struct driver *placeholder_for(struct driver *late)
{
    const struct source *source = late->source;
    struct driver *driver = calloc(1, sizeof *driver);
    struct sensor *sensor = driver ? discovery_add_sensor(&driver->found, source->kind) : NULL;
    if (!sensor) {
        free(driver);
        return NULL;
    }
    driver->source = source;
    driver->hung = true;
    driver->successor = late;
    fail(&driver->found.reason, "the driver did not answer within %g s", driver_timeout_s(source));
    fail(&driver->found.remedy,
         "Look in the kernel log for a failed device. If the driver is only slow to start, raise "
         "JOULES_DRIVER_TIMEOUT_S.%s%s",
         source->slow_start_remedy ? " " : "",
         source->slow_start_remedy ? source->slow_start_remedy : "");
    COPY_STRING(sensor->channel.id, source->name);
    COPY_STRING(sensor->channel.uid, source->name);
    COPY_STRING(sensor->channel.name, "unknown devices");
    notes_add(&sensor->notes, NOTE_DRIVER_HUNG, "The %s source cannot be read: %s. %s",
              source->name, driver->found.reason.message, driver->found.remedy.message);
    if (kind_is_accelerator(source->kind))
        number_devices(driver);
    keep_as_found(driver);
    return driver;
}

double driver_timeout_s(const struct source *source)
{
    const char *setting = getenv("JOULES_DRIVER_TIMEOUT_S");
    double timeout_s;
    bool usable = setting && parse_decimal(setting, &timeout_s) && timeout_s > 0 && timeout_s < 1e6;
    if (usable)
        return timeout_s;
    return source->start_timeout_s > 0 ? source->start_timeout_s : START_TIMEOUT_S;
}

struct driver *driver_start(const struct source *source, struct request request, bool threadless)
{
    struct driver *driver = calloc(1, sizeof *driver);
    char *meter_command = driver && request.meter_command ? strdup(request.meter_command) : NULL;
    if (!driver || (request.meter_command && !meter_command)) {
        free(driver);
        return NULL;
    }
    driver->source = source;
    driver->found.request = request;
    driver->found.request.meter_command = meter_command;
    start(open_source, driver, threadless);
    return driver;
}

struct driver *driver_await(struct driver *driver, int64_t deadline_ns)
{
    return !driver || finish(driver, deadline_ns) ? driver : placeholder_for(driver);
}

bool driver_expects_more(const struct driver *driver)
{
    return driver->successor || driver->found.has_suspended;
}

static void explain_delay(const struct driver *earlier, struct driver *driver)
{
    const char *remedy = driver->source->slow_start_remedy;
    if (earlier->found.has_suspended)
        notes_add(&driver->found.notes, NOTE_SUSPENDED,
                  "A GPU was suspended at first, and is measured from when it woke. Until then it "
                  "drew next to nothing.");
    else
        notes_add(&driver->found.notes, NOTE_SLOW_START,
                  "The %s source took over %g s to start, so its devices are measured from when it "
                  "answered. Raise JOULES_DRIVER_TIMEOUT_S to wait for it. %s",
                  driver->source->name, driver_timeout_s(driver->source), remedy ? remedy : "");
}

struct driver *driver_take_successor(struct driver *driver, bool threadless)
{
    if (!driver->successor && driver->found.has_suspended &&
        driver->source->has_woken(&driver->found))
        driver->successor = driver_start(driver->source, driver->found.request, threadless);
    struct driver *successor = driver->successor;
    if (!successor || !finish(successor, 0))
        return NULL;
    driver->successor = NULL;
    successor->predecessor = driver;
    explain_delay(driver, successor);
    return successor;
}

static void close_one(struct driver *driver, bool threadless, int64_t deadline_ns)
{
    if (driver->hung) {
        discovery_free(&driver->found);
    } else if (finish(driver, 0)) {
        bool cannot_block = driver->found.sensors.count == 0 || threadless;
        start(close_source, driver, cannot_block);
        finish(driver, deadline_ns);
    }
    if (driver->threaded) {
        pthread_detach(driver->thread); /* the driver is that thread's for ever */
        return;
    }
    free(driver->as_found);
    free(driver);
}

void pause_after_slow_read(int64_t read_began_ns)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns - read_began_ns > SLOW_READ_NS)
        sleep_until_ns(now_ns + PAUSE_NS);
}

void driver_close(struct driver *driver, bool threadless, int64_t deadline_ns)
{
    if (driver && driver->successor)
        close_one(driver->successor, threadless, deadline_ns);
    while (driver) {
        struct driver *predecessor = driver->predecessor;
        close_one(driver, threadless, deadline_ns);
        driver = predecessor;
    }
}
