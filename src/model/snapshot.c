#include "model/snapshot.h"

#include <math.h>

void snapshot_init(struct snapshot *snapshot)
{
    summary_init(&snapshot->summary);
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
        struct live_channel *live = &snapshot->channels[i];
        live->energy_j = live->measured_s = NAN;
        for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            live->now[quantity] = NAN;
        for (size_t reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            live->throttle_s[reason] = NAN;
    }
}

void snapshot_free(struct snapshot *snapshot)
{
    summary_free(&snapshot->summary);
}

/* A total that was revised downwards stands still until the truth passes it, so no error stays. */
void snapshot_advance(struct snapshot *snapshot, struct summary *summary)
{
    summary_free(&snapshot->summary);
    snapshot->summary = *summary;
    summary_init(summary);
    for (size_t i = 0; i < snapshot->summary.channels.count; i++) {
        const struct figures *figures = &snapshot->summary.channels.items[i].figures;
        struct live_channel *live = &snapshot->channels[i];
        live->energy_j = fmax(live->energy_j, figures->energy_j);
        live->measured_s = fmax(live->measured_s, figures->coverage * figures->duration_s);
        for (size_t reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            live->throttle_s[reason] = fmax(live->throttle_s[reason],
                                            figures->throttle[reason] * figures->throttle_known_s);
    }
}

bool live_reasons(const struct live_channel *live, unsigned *reasons)
{
    double bits = live->now[THROTTLE_BITS];
    bool known = bits >= 0 && bits <= UINT32_MAX;
    *reasons = known ? (uint32_t)bits & ALL_THROTTLE_REASONS : 0;
    *reasons = reasons_in_effect(*reasons, live->now[UTILISATION_PERCENT]);
    return known;
}
