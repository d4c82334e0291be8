/* The sensors of this machine, and which of them a job measures. */
#pragma once

#include "sensors/source.h"

/* Zero asks for the default in every field. */
struct selection {
    const char *sources; /* as --sources */
    const char *devices; /* as --devices */
    const int *gpus;     /* keeps only these, as the framework numbers them */
    size_t gpu_count;
    bool measured_only;
    bool threadless; /* start no thread, and so wait however long a driver takes */
};

/* One source, opened. */
struct driver {
    const struct source *source;
    struct discovery found;
    bool hung; /* a call into it has not returned, so it is never closed */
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
    bool threadless;
};

/* Opens the sources, giving up on any that hangs, and selects. After a failure it is empty. */
bool inventory_open(struct inventory *inventory, const struct selection *selection,
                    struct error *error);
void inventory_close(struct inventory *inventory);
