/* Which of a sensor's power columns to use, and how late and how smoothed each one is. */
#pragma once

#include "formats/logs/rows/head_readings.h"

#define NO_SLOT SLOT_COUNT

struct power_choice {
    unsigned usual_slot, instant_slot; /* for POWER_W and INSTANT_POWER_W; either may be NO_SLOT */
    struct timing usual, instant;
};

/* `slots` has BIT(slot) for each column of the sensor. `name` is the product's, or "". */
struct power_choice choose_power(const struct head_readings *head, unsigned slots,
                                 enum vendor vendor, const char *name, struct timing given,
                                 struct notes *notes);
