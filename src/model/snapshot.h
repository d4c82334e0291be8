/* A running measurement as it stands now, for live views. An unknown figure is NaN. */
#pragma once

#include "model/summary.h"

struct live_channel {
    /* The newest readings. POWER_W is the mean of the last moments, from the energy curve. */
    double now[QUANTITY_COUNT];
    /* Since the start. They never fall, though a summary's last seconds may be revised. */
    double energy_j, measured_s, throttle_s[THROTTLE_REASON_COUNT];
};

struct snapshot {
    struct summary summary;                     /* since the start */
    struct live_channel channels[MAX_CHANNELS]; /* in step with the summary's */
};

/* Makes a snapshot of no channels, in which everything is unknown. */
void snapshot_init(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* Takes over a later summary of the same channels, and raises the running totals to its. */
void snapshot_advance(struct snapshot *snapshot, struct summary *summary);

/* BIT(reason) for each active reason. False if that is unknown. */
bool live_reasons(const struct live_channel *live, unsigned *reasons);
