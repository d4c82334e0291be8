/* A summary's notes, with those that differ only in their figures or devices folded into one. */
#pragma once

#include "base/units.h"
#include "model/summary.h"

struct folded_note {
    /* "24 channels on 3 hosts have a note like this." Empty where there is only one line. */
    struct label extent;
    const struct text *lines; /* at least one. They may hold any bytes */
    size_t line_count, omitted;
};

typedef void folded_note_taker(void *self, const struct folded_note *note);

/* False when memory runs out. */
bool for_each_folded_note(const struct summary *summary, folded_note_taker *take, void *self);
