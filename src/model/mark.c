#include "model/mark.h"

#include <string.h>

bool work_add(struct work_counts *counts, const char *unit, double amount)
{
    for (unsigned i = 0; i < counts->count; i++) {
        if (strcmp(counts->items[i].unit, unit) == 0) {
            counts->items[i].amount += amount;
            return true;
        }
    }
    if (counts->count == MAX_WORK_UNITS)
        return false;
    counts->items[counts->count++] = (struct work){unit, amount};
    return true;
}
