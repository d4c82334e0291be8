/* Puts the fit's energies in place of the curve's, on each channel where they are better. */
#pragma once

#include "analysis/phases/split.h"
#include "analysis/window_totals.h"

/* With fewer, the errors of single windows do not average out, whatever the fit says. */
#define FEWEST_WINDOWS 10

/* Of one channel. */
struct window_fit {
    bool is_used;
    struct slot_energy energies[SLOT_COUNT];
};

/* `slotted` has the totals of each slot's name, or NULL. False when memory runs out. */
bool window_fit_solve(struct window_fit *fit, struct phases *phases, unsigned channel,
                      const struct window_totals *const slotted[SLOT_COUNT],
                      const struct tally *pauses);
/* Corrects a slot's tally where the fit is used. Returns whether that made it surer. */
bool window_fit_apply(const struct window_fit *fit, int slot, bool is_repeated,
                      struct tally *tally);
/* A name that is unresolved gets an uncertainty that admits any split with its neighbours. */
enum window_method window_settle_method(const struct window_totals *windows, struct tally *tally,
                                        bool by_fit, double resolution_s);
