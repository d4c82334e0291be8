#include "formats/logs/cells/numbers.h"

#include "base/array.h"
#include "base/ascii.h"
#include "base/number.h"

#include <string.h>

#define MAX_NUMBER_BYTES 64

static const struct {
    const char *words;
    enum dimension dimension;
    double scale;
} units[] = {
    {"w watt watts", DIMENSION_POWER, 1},
    {"mw milliwatt milliwatts", DIMENSION_POWER, 1e-3},
    {"uw microwatt microwatts", DIMENSION_POWER, 1e-6},
    {"kw kilowatt kilowatts", DIMENSION_POWER, 1e3},
    {"megawatt megawatts", DIMENSION_POWER, 1e6},
    {"j joule joules ws", DIMENSION_ENERGY, 1},
    {"mj millijoule millijoules", DIMENSION_ENERGY, 1e-3},
    {"uj microjoule microjoules", DIMENSION_ENERGY, 1e-6},
    {"kj kilojoule kilojoules", DIMENSION_ENERGY, 1e3},
    {"megajoule megajoules", DIMENSION_ENERGY, 1e6},
    {"wh", DIMENSION_ENERGY, 3600},
    {"mwh", DIMENSION_ENERGY, 3.6},
    {"uwh", DIMENSION_ENERGY, 3.6e-3},
    {"kwh", DIMENSION_ENERGY, 3.6e6},
    {"s sec secs second seconds", DIMENSION_TIME, 1},
    {"ms msec millis millisecond milliseconds", DIMENSION_TIME, 1e-3},
    {"us usec micros microsecond microseconds", DIMENSION_TIME, 1e-6},
    {"ns nsec nanos nanosecond nanoseconds", DIMENSION_TIME, 1e-9},
    {"min mins minute minutes", DIMENSION_TIME, 60},
    {"h hr hrs hour hours", DIMENSION_TIME, 3600},
    {"mhz", DIMENSION_FREQUENCY, 1},
    {"ghz", DIMENSION_FREQUENCY, 1e3},
    {"khz", DIMENSION_FREQUENCY, 1e-3},
    {"hz", DIMENSION_FREQUENCY, 1e-6},
    {"c celsius degc", DIMENSION_TEMPERATURE, 1},
    {"% pct percent", DIMENSION_SHARE, 1},
    {"mib mb", DIMENSION_SIZE, 1}, /* GPU tools mean MiB by both */
    {"gib gb", DIMENSION_SIZE, 1024},
    {"b bytes", DIMENSION_SIZE, 1.0 / (1024 * 1024)},
};

struct unit find_unit(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (word_in(word, units[i].words))
            return (struct unit){.dimension = units[i].dimension, .scale = units[i].scale};
    return (struct unit){0};
}

static const char *prefix_name(char letter)
{
    if (letter == 'k')
        return "kilo";
    return letter == 'm' ? "milli" : "micro";
}

struct unit find_spelt_unit(const struct name_words *words, size_t index)
{
    struct unit unit = find_unit(words->items[index]);
    if (words->was_split[index])
        unit.assumed_prefix = prefix_name(words->items[index][0]);
    if (words->spelt[index][0] != 'M' || !word_in(words->items[index], "mw mj mwh"))
        return unit;
    bool mega = words->has_small_letters && word_in(words->spelt[index], "MW MJ MWh");
    unit.scale *= mega ? 1e9 : 1;
    unit.assumed_prefix = mega ? "mega" : "milli";
    return unit;
}

/* The length of a space or apostrophe that groups thousands there, or 0. */
static size_t group_gap_length(const char *at)
{
    static const char *const gaps[] = {" ", "'", "\xa0", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        size_t length = strlen(gaps[i]);
        if (strncmp(at, gaps[i], length) == 0 && strspn(at + length, "0123456789") == 3)
            return length;
    }
    return 0;
}

/* Copies the digits, points and commas at the cursor. */
static void take_digits(const char **cursor, char *digits)
{
    size_t length = 0;
    size_t run = 0;
    while (length < MAX_NUMBER_BYTES) {
        size_t gap = run > 0 && run <= 3 ? group_gap_length(*cursor) : 0;
        *cursor += gap;
        char character = **cursor;
        if (!is_digit(character) && character != '.' && character != ',')
            break;
        run = !is_digit(character) ? MAX_NUMBER_BYTES : (gap ? 1 : run + 1);
        digits[length++] = *(*cursor)++;
    }
    digits[length] = '\0';
}

/* Which of the two marks is the decimal one, in this number. */
static char judge_marks(const char *digits, char decimal_mark, struct cell_number *number)
{
    const char *first = strpbrk(digits, ".,");
    if (!first)
        return '.';
    const char *last = first;
    for (const char *at = first; *at; at++)
        if (!is_digit(*at))
            last = at;
    if (first == last && first > digits && first - digits <= 3 && *digits != '0' &&
        strlen(last + 1) == 3) {
        number->ambiguous_mark = *last;
        return decimal_mark;
    }
    number->proven_mark = *last;
    if (first != last && *first == *last)
        number->proven_mark = *last == '.' ? ',' : '.';
    return number->proven_mark;
}

/* Rewrites them in place as C spells them. False if the groups are not of three digits. */
static bool make_plain(char *digits, char decimal_mark)
{
    char *out = digits;
    bool in_fraction = false;
    for (const char *at = digits; *at; at++) {
        if (is_digit(*at)) {
            *out++ = *at;
        } else if (*at == decimal_mark && !in_fraction) {
            *out++ = '.';
            in_fraction = true;
        } else if (in_fraction || strspn(at + 1, "0123456789") != 3) {
            return false;
        }
    }
    *out = '\0';
    return true;
}

static void take_exponent(const char **cursor, char *digits)
{
    const char *at = *cursor;
    if (to_lower(*at) != 'e')
        return;
    size_t sign = at[1] == '+' || at[1] == '-';
    size_t count = strspn(at + 1 + sign, "0123456789");
    if (count == 0 || count > 3)
        return;
    strncat(digits, at, 1 + sign + count);
    *cursor += 1 + sign + count;
}

static bool read_suffix(const char *suffix, struct unit *unit)
{
    if (suffix[strspn(suffix, " )")] == '\0')
        return true;
    if (!strchr(" %", *suffix) && !is_letter(*suffix) && (unsigned char)*suffix < 0x80)
        return false;
    struct name_words words = split_words(suffix);
    words.has_small_letters = true; /* a unit alone keeps its case */
    if (words.count == 1)
        *unit = find_spelt_unit(&words, 0);
    return unit->dimension != DIMENSION_NONE && !strchr(suffix, '\x7f');
}

bool read_cell_number(const char *cell, char decimal_mark, struct cell_number *number)
{
    *number = (struct cell_number){0};
    cell += *cell == '(' || *cell == '\''; /* rocm-smi's clocks; a spreadsheet's text marker */
    bool negative = *cell == '-';
    cell += negative || *cell == '+';
    char digits[MAX_NUMBER_BYTES + 8];
    take_digits(&cell, digits);
    if (!has_digit(digits) || !make_plain(digits, judge_marks(digits, decimal_mark, number)))
        return false;
    take_exponent(&cell, digits);
    if (!parse_decimal(digits, &number->value))
        return false;
    if (negative)
        number->value = -number->value;
    return read_suffix(cell, &number->unit);
}
