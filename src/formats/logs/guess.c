/* Names the columns of a log with no header, where their cells leave no doubt. */
#include "formats/logs/layout.h"

#include "base/ascii.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

/* What the excerpt's cells of one column have in common. */
struct profile {
    size_t numbers;
    double least, most;
    struct unit unit;
};

static struct profile profile_column(const struct excerpt *excerpt, size_t column)
{
    struct profile profile = {.least = INFINITY, .most = -INFINITY};
    for (size_t row = 0; row < excerpt->row_count; row++) {
        struct amount amount;
        if (!read_amount(excerpt_cell(excerpt, row, column), '.', &amount))
            continue;
        profile.numbers++;
        profile.least = fmin(profile.least, amount.value);
        profile.most = fmax(profile.most, amount.value);
        profile.unit = amount.unit;
    }
    return profile;
}

/* 0, 1, 2, 0, 1, 2, ..., wherever it begins. */
static bool counts_in_turn(const struct excerpt *excerpt, size_t column)
{
    int64_t previous = -1;
    int64_t first = -1;
    size_t rounds = 0;
    for (size_t row = 0; row < excerpt->row_count; row++) {
        int64_t index;
        if (!parse_integer(excerpt_cell(excerpt, row, column), &index) || index < 0 || index > 63 ||
            index == previous)
            return false;
        if (index < previous) {
            if (rounds++ > 0 && index != first)
                return false;
            first = index;
        }
        previous = index;
    }
    return first == 0;
}

bool names_a_gpu(const char *cell)
{
    struct words words;
    split_words(cell, &words);
    return words.count > 1 && strchr(cell, ' ') &&
           words_have(&words, "nvidia tesla geforce quadro radeon instinct");
}

static const char *name_by_content(const struct excerpt *excerpt, size_t column)
{
    const char *cell = excerpt_cell(excerpt, 0, column);
    double scale_s;
    enum stamp_form form = stamp_form_of(cell, '.', &scale_s);
    if (form == STAMP_DATE || form == STAMP_OF_DAY ||
        (column == 0 && (form == STAMP_UNIX || is_day(cell))))
        return "timestamp";
    if (strncmp(cell, "GPU-", 4) == 0)
        return "uuid";
    if (strncmp(cell, "0000", 4) == 0 && strchr(cell, ':'))
        return "pci.bus_id";
    if (strncmp(cell, "card", 4) == 0 && is_digit(cell[4]))
        return "device";
    if (names_a_gpu(cell))
        return "name";
    return counts_in_turn(excerpt, column) ? "index" : "";
}

/* Or dashes, where dmon has no reading. */
static bool holds_whole_numbers(const struct excerpt *excerpt, size_t column)
{
    for (size_t row = 0; row < excerpt->row_count; row++) {
        const char *cell = excerpt_cell(excerpt, row, column);
        if (cell[strspn(cell, "0123456789-")])
            return false;
    }
    return true;
}

static bool is_temperature(const struct excerpt *excerpt, size_t column)
{
    struct profile profile = profile_column(excerpt, column);
    return profile.least >= 10 && profile.most <= 110;
}

/* dmon -o T or DT prints the time and the index, then by default power and two temperatures. */
static bool guess_dmon(const struct excerpt *excerpt, struct layout *layout)
{
    const char *first = excerpt_cell(excerpt, 0, 0);
    bool has_date = strlen(first) == 8 && strspn(first, "0123456789") == 8;
    size_t time = has_date ? 1 : 0;
    if (time + 5 > layout->width || layout->columns[time].role != ROLE_TIME ||
        strlen(excerpt_cell(excerpt, 0, time)) != 8)
        return false;
    for (size_t column = time + 1; column < time + 5; column++)
        if (!holds_whole_numbers(excerpt, column))
            return false;
    struct profile power = profile_column(excerpt, time + 2);
    if (profile_column(excerpt, time + 1).most > 63 || power.numbers == 0 || power.least < 1 ||
        power.most > 2000 || profile_column(excerpt, time + 3).numbers == 0 ||
        !is_temperature(excerpt, time + 3) || !is_temperature(excerpt, time + 4))
        return false;
    describe_column("gpu", &layout->columns[time + 1]);
    describe_column("pwr", &layout->columns[time + 2]);
    describe_column("gtemp", &layout->columns[time + 3]);
    notes_add(&layout->notes, NOTE_COLUMNS_GUESSED,
              "The log has no header. It was read as nvidia-smi dmon's, with power in column %zu. "
              "If that is wrong, name the columns with --columns.",
              time + 3);
    return true;
}

/* Of several columns in watts, those that never change are limits. */
static bool guess_power(const struct excerpt *excerpt, struct layout *layout, size_t *in_watts)
{
    size_t varying = 0;
    size_t chosen = 0;
    for (size_t column = 0; column < layout->width; column++) {
        struct profile profile = profile_column(excerpt, column);
        if (profile.unit.dimension != DIMENSION_POWER)
            continue;
        bool varies = profile.most > profile.least;
        if (++*in_watts == 1 || varies)
            chosen = column;
        varying += varies;
    }
    if (*in_watts != 1 && varying != 1)
        return false;
    describe_column("power.draw", &layout->columns[chosen]);
    if (*in_watts > 1)
        notes_add(&layout->notes, NOTE_COLUMNS_GUESSED,
                  "The log has no header. Column %zu was read as power, since the others in watts "
                  "never change. If that is wrong, name the columns with --columns.",
                  chosen + 1);
    return true;
}

bool guess_columns(struct scanner *scanner, const struct excerpt *excerpt, struct layout *layout)
{
    for (size_t column = 0; column < layout->width; column++)
        describe_column(name_by_content(excerpt, column), &layout->columns[column]);
    size_t in_watts = 0;
    if (guess_power(excerpt, layout, &in_watts) || (!in_watts && guess_dmon(excerpt, layout)))
        return true;
    return scanner_fail(
        scanner, excerpt->first_line,
        "there is no header that names a power column, and %s. Name the %zu columns "
        "with --columns, such as --columns timestamp,index,power.draw,- where - "
        "skips one",
        in_watts ? "several columns are in watts" : "no cell is marked as watts",
        layout->filled_width);
}
