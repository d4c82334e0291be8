/* A meter of the whole node that is read by running a command. */
#pragma once

#include "sensors/source.h"
#include "sensors/subprocess.h"

#include <limits.h>

struct command_meter {
    const char *name; /* in a failure */
    char program[PATH_MAX];
    const char *arguments[4]; /* after the program's own name, up to a NULL */
    char folder[PATH_MAX];    /* where it runs, wherever the process goes. Empty for anywhere */
    double timeout_s;
    /* The watts in what it printed. NaN, with a cause, if there are none. */
    double (*parse_w)(const char *output, struct error *cause);

    /* The latest run. */
    int64_t ended_ns;
    double took_s, power_w;
    bool is_missing;
    struct error cause;
};

/* Runs the command once. False if that gave no reading. */
bool command_meter_run(struct command_meter *meter);
/* Adds the channel `id` with a copy of the meter, for discovery_free_devices(). May give NULL. */
struct sensor *command_meter_add(struct discovery *found, const struct command_meter *meter,
                                 const char *id);
/* As `read` in struct source. */
const char *command_meter_read(void *device, unsigned wanted, struct sample *sample);
