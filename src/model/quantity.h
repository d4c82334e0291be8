/* The things that sensors read. quantities.def has a row for each. */
#pragma once

#include "base/units.h"

#define BIT(index) (1U << (index))

/* Every quantity is recorded and goes to --csv. These say where else it appears. */
enum {
    AVERAGED = 1, /* its mean over time is in summaries, and in their table of GPUs' status */
    CHARTED = 2,  /* an averaged one that also has a chart, and a column on pages and in `bench` */
};

enum quantity {
#define QUANTITY(constant, ...) constant,
#include "model/quantities.def"
#undef QUANTITY
    QUANTITY_COUNT
};

/* Sets of quantities, with BIT(quantity) for each. */
enum {
    ALL_QUANTITIES = BIT(QUANTITY_COUNT) - 1,
    ENERGY_QUANTITIES = BIT(POWER_W) | BIT(INSTANT_POWER_W) | BIT(COUNTER_J),
    STATUS_QUANTITIES = ALL_QUANTITIES & ~ENERGY_QUANTITIES,
    AVERAGED_QUANTITIES = 0
#define QUANTITY(constant, letter, uses, ...) | ((uses)&AVERAGED ? BIT(constant) : 0)
#include "model/quantities.def"
#undef QUANTITY
        ,
    CHARTED_QUANTITIES = 0
#define QUANTITY(constant, letter, uses, ...) | ((uses)&CHARTED ? BIT(constant) : 0)
#include "model/quantities.def"
#undef QUANTITY
};

/* How many a set has, and which of those a member is. */
#define COUNT_IN(set) __builtin_popcount(set)
#define PLACE_IN(set, quantity) COUNT_IN((set) & (BIT(quantity) - 1))

/* A loop in which `variable` is each member of a set. */
#define FOR_EACH_QUANTITY(variable, set)                                                           \
    for (unsigned variable##_rest = (set)&ALL_QUANTITIES, variable;                                \
         variable##_rest && ((variable) = __builtin_ctz(variable##_rest), 1);                      \
         variable##_rest &= variable##_rest - 1)

struct quantity_info {
    const char *name;                   /* in JSON and CSV, unit included */
    char letter;                        /* in recordings */
    const char *title, *heading, *unit; /* of an averaged one: for a chart, a column, a figure */
    struct {
        const char *name; /* NULL where there is none */
        double scale;     /* to the base unit */
        const char *help;
    } metric; /* for Prometheus */
};

extern const struct quantity_info quantity_table[QUANTITY_COUNT];

static inline const char *quantity_name(enum quantity quantity)
{
    return quantity_table[quantity].name;
}

/* Of an averaged quantity: "1755 MHz", "98%". */
struct label quantity_label(enum quantity quantity, double value);
