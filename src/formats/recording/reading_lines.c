#include "formats/recording/reading_lines.h"

#include "base/clock.h"
#include "base/number.h"
#include "formats/recording/words.h"

#include <math.h>
#include <string.h>

#define MAX_TIME_US (MAX_TIME_NS / NS_PER_US)

/* QUANTITY_COUNT if there is none. */
static enum quantity quantity_of_letter(char letter)
{
    /* Two quantities with one letter do not compile. */
    switch (letter) {
#define QUANTITY(constant, own_letter, ...)                                                        \
    case own_letter:                                                                               \
        return constant;
#include "model/quantities.def"
#undef QUANTITY
    default:
        return QUANTITY_COUNT;
    }
}

/* Reads what follows a letter, unless that is a repeat or a failure. *value is the previous one. */
static bool scan_number(int64_t version, const char **cursor, enum quantity quantity, double *value)
{
    if (version == 1)
        return scan_decimal(cursor, value);
    if (**cursor == '=') {
        ++*cursor;
        return scan_decimal(cursor, value) && *(*cursor)++ == ';';
    }
    int64_t difference;
    if (!scan_integer(cursor, &difference))
        return false;
    *value = add_difference(quantity, *value, (double)difference);
    return isfinite(*value);
}

/* Format 1 has a space between values, and format 2 has nothing. */
static bool ends_value(int64_t version, char next)
{
    return next == '\0' || (version == 1 ? next == ' ' : is_lower(next));
}

static bool scan_value(int64_t version, const char **cursor, enum quantity quantity, double *value)
{
    if (**cursor == '?') {
        *value = NAN;
        ++*cursor;
    } else if (ends_value(version, **cursor)) {
        /* Zero is always written out, so here it means that there is nothing to repeat. */
        if (*value == 0)
            return false;
    } else if (!scan_number(version, cursor, quantity, value)) {
        return false;
    }
    if (!ends_value(version, **cursor))
        return false;
    *cursor += **cursor == ' ';
    return true;
}

/*
 * A later release writes its own quantities last, and declares them. Elsewhere an unknown letter is
 * more likely a damaged one, and skipping it would leave the old value to be repeated.
 */
static bool skip_unknown_values(struct record_parser *parser, const char *cursor, unsigned index)
{
    parser->skipped_unknown = true;
    while (*cursor) {
        char letter = *cursor++;
        if (!is_lower(letter) || quantity_of_letter(letter) != QUANTITY_COUNT ||
            !scan_value(parser->version, &cursor, POWER_W, &(double){1}))
            return false;
    }
    return parser->sample.present || channel_set_has(&parser->with_unknown_quantities, index);
}

static bool parse_values(struct record_parser *parser, const char *cursor, unsigned index)
{
    parser->sample.present = 0;
    while (*cursor) {
        enum quantity quantity = quantity_of_letter(*cursor);
        if (quantity == QUANTITY_COUNT)
            return skip_unknown_values(parser, cursor, index);
        cursor++;
        double *value = &parser->context.values[index][quantity];
        if (!scan_value(parser->version, &cursor, quantity, value))
            return false;
        sample_set(&parser->sample, quantity, *value);
    }
    return true;
}

/* Format 2 leaves out a channel that is the next one. */
static bool scan_channel(const struct record_parser *parser, const char **cursor, int64_t *index)
{
    *index = parser->context.next_channel_index;
    if (**cursor != ' ')
        return parser->version > 1;
    ++*cursor;
    if (!scan_integer(cursor, index) || !ends_value(parser->version, **cursor))
        return false;
    *cursor += **cursor == ' ';
    return true;
}

bool parse_sample_line(struct record_parser *parser, const char *cursor, struct event *event)
{
    struct sample_context *context = &parser->context;
    int64_t step_us;
    int64_t index;
    if (!parser->has_clock || !scan_integer(&cursor, &step_us) || step_us < -context->time_us ||
        step_us > MAX_TIME_US - context->time_us || !scan_channel(parser, &cursor, &index) ||
        index < 0 || index >= parser->channel_count ||
        !parse_values(parser, cursor, (unsigned)index))
        return false;
    context->time_us += step_us;
    context->next_channel_index = (int)index + 1;
    parser->sample.time_ns = context->time_us * NS_PER_US;
    *event = (struct event){EVENT_SAMPLE, (int)index, .sample = &parser->sample};
    return true;
}

bool parse_clock_line(struct record_parser *parser, char *cursor)
{
    struct sample_context *context = &parser->context;
    memset(context->values, 0, (size_t)parser->channel_count * sizeof *context->values);
    context->next_channel_index = 0;
    parser->has_clock = next_integer(&cursor, 0, MAX_TIME_US, &context->time_us);
    return parser->has_clock;
}

bool parse_check_line(struct record_parser *parser, char *cursor)
{
    uint32_t checksum = parser->checksum;
    parser->checksum = 0;
    int64_t stated;
    if (!next_integer(&cursor, 0, UINT32_MAX, &stated))
        return false;
    /* With no clock, the damage is known already. */
    parser->failed_check = parser->has_clock && stated != checksum;
    return !parser->failed_check;
}
