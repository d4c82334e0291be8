/* What a job asks for, and what was found for it. */
#pragma once

#include "sensors/drivers.h"

/* Zero asks for the default in every field. */
struct selection {
    const char *sources;       /* as --sources */
    const char *devices;       /* as --devices */
    const char *meter_command; /* as --meter-command */
    const int *gpus;           /* keeps only these, as the framework numbers them */
    size_t gpu_count;
    bool measured_only;
    bool threadless;      /* start no thread, and so wait however long a driver takes */
    bool no_late_devices; /* so suspended ones are woken at the start */
    bool meter_from_outer_run;
};

struct inventory_entry {
    struct sensor *sensor;
    struct driver *driver;
    bool selected;
};

struct inventory {
    LIST(struct driver *) drivers;        /* every source that was tried, absent ones too */
    LIST(struct inventory_entry) entries; /* every sensor that was found */
    LIST(size_t) gpus;                    /* entries, in the framework's order */
    struct notes notes;
    struct selection selection; /* its own copy, less the meter command */
};

/* Whether a selected entry may yet give way to the devices of a late driver, or to a sleeper. */
static inline bool inventory_is_placeholder(const struct inventory *inventory,
                                            const struct inventory_entry *entry)
{
    return !inventory->selection.no_late_devices && driver_expects_more(entry->driver) &&
           !entry->sensor->channel.quantities;
}
