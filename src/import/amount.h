/* Numbers as people and spreadsheets write them, and their units: "1.234,5 W". */
#pragma once

#include <stdbool.h>

enum dimension {
    DIMENSION_NONE,
    DIMENSION_POWER,
    DIMENSION_ENERGY,
    DIMENSION_TIME,
    DIMENSION_FREQUENCY,
    DIMENSION_TEMPERATURE,
    DIMENSION_SHARE,
    DIMENSION_SIZE,
};

struct unit {
    enum dimension dimension;
    double scale; /* to W, J, s, MHz, °C, % or MiB */
};

struct amount {
    double value;
    struct unit unit;   /* zero if the cell has none */
    char proven_mark;   /* the decimal mark that this spelling proves, or 0 */
    char doubtful_mark; /* the mark in "1,234" or "1.234", which may group thousands; or 0 */
};

/* The unit that a lower-case word names, or zero. */
struct unit find_unit(const char *word);

/* `decimal_mark` settles only a doubtful spelling. False if the cell is not a number. */
bool read_amount(const char *cell, char decimal_mark, struct amount *amount);
