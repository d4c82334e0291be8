/* Which of a sensor's power columns to use, and how late and how smoothed each one is. */
#pragma once

#include "formats/logs/survey.h"

#define NO_SLOT SLOT_COUNT

struct power_choice {
    unsigned usual_slot, sharp_slot; /* for POWER_W and INSTANT_POWER_W; either may be NO_SLOT */
    struct timing usual, sharp;
    char assumption[320]; /* for a note; empty if nothing was assumed */
};

/* `slots` has BIT(slot) for each column of the sensor. `name` is the product's, or "". */
struct power_choice choose_power(const struct survey *survey, unsigned slots, enum vendor vendor,
                                 const char *name, struct timing given);
