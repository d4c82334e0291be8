/* What a column holds, as far as its name tells. */
#pragma once

#include "formats/logs/amount.h"
#include "formats/logs/subject.h"

enum role {
    ROLE_NONE,
    ROLE_TIME,
    ROLE_HOST,
    ROLE_UUID, /* from here to ROLE_INDEX, the ways to tell devices apart, best first */
    ROLE_BUS,
    ROLE_INDEX,
    ROLE_TILE,
    ROLE_NAME,
    ROLE_VALUE,
    ROLE_THROTTLE_MASK,
    ROLE_THROTTLE_FLAG,
    ROLE_COUNT
};

/* A log has two more quantities than a sample, until it is known which of them to use. */
#define AVERAGE_POWER_W QUANTITY_COUNT
#define STEP_ENERGY_J (QUANTITY_COUNT + 1) /* since the row before */
#define SLOT_COUNT (QUANTITY_COUNT + 2)
#define POWER_SLOTS (BIT(POWER_W) | BIT(INSTANT_POWER_W) | BIT(AVERAGE_POWER_W))
#define ENERGY_SLOTS (BIT(COUNTER_J) | BIT(STEP_ENERGY_J))

struct column {
    enum role role;
    unsigned slot; /* of a value; the reason, of a throttle flag */
    struct unit unit;
    struct subject subject;
    enum vendor dialect; /* whose tool gives a column this name */
    bool about_gpus;
    bool utc;
    char title[64];
    char key[96]; /* its words, joined */
};

void describe_column(const char *name, struct column *column);

/* Whether it holds power or energy. */
static inline bool is_measure(const struct column *column)
{
    return column->role == ROLE_VALUE && (BIT(column->slot) & (POWER_SLOTS | ENERGY_SLOTS));
}

/* The dimension that a slot's unit must have. */
enum dimension slot_dimension(unsigned slot);
