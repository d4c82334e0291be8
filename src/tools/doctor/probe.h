/*
 * Reads every channel at once, each in a thread of its own, in three phases. Power is read rapidly
 * throughout. The counter is read about once a second, as a run reads it, except in the second
 * phase, when it and instant power are read rapidly too. Where reads cost the counter energy, a
 * job that is being measured meanwhile loses up to that phase of its counter.
 */
#pragma once

#include "sensors/inventory.h"

#define RAPID_STEP_S 0.01
#define GENTLE_STEP_S 1.0

enum phase {
    PHASE_BEFORE,
    PHASE_RAPID,
    PHASE_AFTER,
    PHASE_COUNT
};

/* One call of the source: a single energy quantity, or all of the status. */
struct probe_reading {
    struct sample sample;
    double took_s;
    bool failed;      /* a NaN that is no failure means that the device lacks the quantity */
    enum phase phase; /* the first counter reading of a phase also ends the one before */
};

struct probe {
    const struct inventory_entry *entry;
    bool is_part_of_cpu;
    LIST(struct probe_reading) readings;
    struct error cause; /* of the first failed read */
    double hung_s;      /* how long a read had been waiting when it was given up on; else 0 */
};

struct probes {
    LIST(struct probe) list;
    int64_t start_ns, stop_ns;
};

/* Called a few times a second. `share` goes from 0 to 1. */
struct probe_progress {
    void (*show)(void *self, enum phase phase, double share);
    void *self;
};

/* Probes the selected channels, giving up on any that hangs and marking its driver as hung. */
bool probes_run(struct probes *probes, struct inventory *inventory, struct probe_progress progress,
                struct error *error);
void probes_free(struct probes *probes);

/* Whether there is anything to test: a real sensor with a reading. */
static inline bool is_testable(const struct channel *channel)
{
    return (channel->quantities & ENERGY_QUANTITIES) && !channel->estimated;
}
