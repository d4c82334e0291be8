/* One sensor of one device through a log, from the survey of its head to its channel's samples. */
#pragma once

#include "formats/logs/options.h"
#include "formats/logs/order.h"
#include "formats/logs/power_choice.h"

struct series {
    struct subject subject;
    char host[64];
    struct channel channel;
    unsigned slots;       /* BIT(slot) for each of its columns */
    struct survey survey; /* until it is described */
    struct power_choice power;
    unsigned energy_slot;    /* or NO_SLOT */
    const char *energy_flaw; /* why its counter is left out, or NULL */
    bool is_own;             /* to one device, whose rows alone repeat it */

    /* Where timestamps are coarse, the readings that share one become one sample. */
    struct sample waiting;
    int counts[2]; /* of the readings in its POWER_W and INSTANT_POWER_W */
    bool is_waiting;
    int64_t last_ns;
    double energy_so_far_j;
};

/* Fills in who it is from the current row. `turn` is its place in a burst, or NO_NUMBER. */
void series_identify(struct series *series, const struct rows *rows, size_t sensor, int turn);

/* Fills in how it behaves, from its survey. Fails if its energy column cannot be understood. */
bool series_describe(struct series *series, struct scanner *scanner, const struct layout *layout,
                     const struct import_options *options);

/* Makes the reading the waiting sample, or adds it to the one that waits. */
void series_take(struct series *series, int64_t time_ns, const struct reading *reading);
