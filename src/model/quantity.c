#include "model/quantity.h"

#include <string.h>

const struct quantity_info quantity_table[QUANTITY_COUNT] = {
#define QUANTITY(constant, own_letter, uses, ...)                                                  \
    [constant] = {.letter = (own_letter), __VA_ARGS__},
#include "model/quantities.def"
#undef QUANTITY
};

struct label quantity_label(enum quantity quantity, double value)
{
    const char *unit = quantity_table[quantity].unit;
    return strcmp(unit, "%") == 0 ? percent_label(value / 100) : whole_label(value, unit);
}
