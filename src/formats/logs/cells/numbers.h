/* Numbers as people and spreadsheets write them, and their units: "1.234,5 W". */
#pragma once

#include "formats/logs/cells/name_words.h"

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
    double scale;               /* to W, J, s, MHz, °C, % or MiB */
    const char *assumed_prefix; /* "milli" or "mega", where it has a capital M; or NULL */
};

struct cell_number {
    double value;
    struct unit unit;    /* zero if the cell has none */
    char proven_mark;    /* the decimal mark that this spelling proves, or 0 */
    char ambiguous_mark; /* the mark in "1,234" or "1.234", which may group thousands; or 0 */
};

/* W, J, s and so on. */
static inline struct unit plain_unit(enum dimension dimension)
{
    return (struct unit){.dimension = dimension, .scale = 1};
}

/* The unit that a lower-case word names, or zero. */
struct unit find_unit(const char *word);
/* The same for a word of a name. "MW" is mega only if the name has kept its small letters. */
struct unit find_spelt_unit(const struct name_words *words, size_t index);

/* `decimal_mark` settles only an ambiguous spelling. False if the cell is not a number. */
bool read_cell_number(const char *cell, char decimal_mark, struct cell_number *number);
