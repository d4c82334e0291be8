#include "formats/recording/parser.h"

#include "base/clock.h"
#include "base/number.h"
#include "formats/recording/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TIME_US (MAX_TIME_NS / NS_PER_US)
#define MAX_BIN_COUNT INT64_C(1000000000000)

/* QUANTITY_COUNT if there is none. */
static enum quantity quantity_of_letter(char letter)
{
    enum quantity quantity = 0;
    while (quantity < QUANTITY_COUNT && quantity_table[quantity].letter != letter)
        quantity++;
    return quantity;
}

static bool parse_values(struct record_parser *parser, const char *cursor, double *last_values)
{
    parser->sample.present = 0;
    while (*cursor) {
        enum quantity quantity = quantity_of_letter(*cursor++);
        if (quantity == QUANTITY_COUNT)
            return false;
        double *value = &last_values[quantity];
        if (*cursor == '?') {
            *value = NAN;
            cursor++;
        } else if (*cursor == ' ' || *cursor == '\0') {
            /* Zero is always written out, so here it means that there is nothing to repeat. */
            if (*value == 0)
                return false;
        } else if (!scan_decimal(&cursor, value)) {
            return false;
        }
        if (*cursor && *cursor++ != ' ')
            return false;
        sample_set(&parser->sample, quantity, *value);
    }
    return true;
}

static bool parse_sample(struct record_parser *parser, char *cursor, struct event *event)
{
    struct sample_context *context = &parser->context;
    int64_t step_us;
    int64_t index;
    if (!parser->has_clock ||
        !next_integer(&cursor, -context->time_us, MAX_TIME_US - context->time_us, &step_us) ||
        !next_integer(&cursor, 0, parser->channel_count - 1, &index) ||
        !parse_values(parser, cursor, context->values[index]))
        return false;
    context->time_us += step_us;
    parser->sample.time_ns = context->time_us * NS_PER_US;
    *event = (struct event){EVENT_SAMPLE, (int)index, .sample = &parser->sample};
    return true;
}

static bool parse_origin(struct record_parser *parser, char *cursor, struct event *event)
{
    if (parser->has_origin)
        return false;
    parser->origin = (struct origin){.rank = -1};
    parser->command.count = 0;
    for (char *word; (word = next_word(&cursor));) {
        if (strncmp(word, "arg=", strlen("arg=")) == 0) {
            char **argument = LIST_ADD(&parser->command);
            if (!argument)
                return false;
            *argument = unescape(word + strlen("arg="));
        } else if (!set_field(origin_fields, &parser->origin, word)) {
            return false;
        }
    }
    if (parser->command.count > 0 && LIST_ADD(&parser->command))
        parser->origin.command = parser->command.items;
    *event = (struct event){.type = EVENT_ORIGIN, .origin = &parser->origin};
    parser->has_origin = true;
    return true;
}

static bool parse_description(struct record_parser *parser, char *cursor)
{
    parser->channel = (struct channel){0};
    for (char *word; (word = next_word(&cursor));)
        if (!set_field(channel_fields, &parser->channel, word))
            return false;
    return true;
}

static bool parse_channel(struct record_parser *parser, char *cursor, struct event *event)
{
    int64_t index;
    if (parser->channel_count == MAX_CHANNELS ||
        !next_integer(&cursor, parser->channel_count, parser->channel_count, &index) ||
        !parse_description(parser, cursor))
        return false;
    *event = (struct event){EVENT_CHANNEL, parser->channel_count++, .channel = &parser->channel};
    return true;
}

static bool parse_update(struct record_parser *parser, char *cursor, struct event *event)
{
    int64_t index;
    if (!next_integer(&cursor, 0, parser->channel_count - 1, &index))
        return false;
    *event = (struct event){EVENT_UPDATE, (int)index, .channel = &parser->channel};
    return parse_description(parser, cursor);
}

static bool parse_mark(struct record_parser *parser, char *cursor, enum mark_type type,
                       struct event *event)
{
    struct mark *mark = &parser->mark;
    *mark = (struct mark){.type = type, .name = unescape(next_word(&cursor))};
    *event = (struct event){.type = EVENT_MARK, .mark = mark};
    if (!mark->name || !next_channel_set(&cursor, &mark->channels) ||
        !next_integer(&cursor, 0, MAX_TIME_NS, &mark->begin_ns))
        return false;
    if (type == MARK_BEGIN)
        return *cursor == '\0';
    int64_t length_ns;
    if (!next_integer(&cursor, 0, MAX_TIME_NS - mark->begin_ns, &length_ns))
        return false;
    mark->end_ns = mark->begin_ns + length_ns;
    if (type == MARK_BIN && !(next_integer(&cursor, 1, MAX_BIN_COUNT, &mark->count) &&
                              next_integer(&cursor, 0, MAX_TIME_NS, &mark->busy_ns)))
        return false;
    return rest_as_work(&cursor, &mark->work);
}

static bool parse_note(const struct record_parser *parser, char *cursor, struct event *event)
{
    int64_t index;
    if (!next_integer(&cursor, NO_CHANNEL, parser->channel_count - 1, &index))
        return false;
    *event = (struct event){.type = EVENT_NOTE, .channel_index = (int)index};
    event->note.code = unescape(next_word(&cursor));
    event->note.text = unescape(next_word(&cursor));
    return event->note.text != NULL;
}

static bool parse_stop(char *cursor, struct event *event)
{
    int64_t exit_code;
    int64_t signal;
    *event = (struct event){.type = EVENT_STOP};
    if (!next_integer(&cursor, 0, MAX_TIME_NS, &event->time_ns) ||
        !next_integer(&cursor, -1, 255, &exit_code) || !next_integer(&cursor, 0, 255, &signal))
        return false;
    event->outcome = (struct outcome){.exit_code = (int)exit_code, .signal = (int)signal};
    return true;
}

static bool parse_event(struct record_parser *parser, const char *keyword, char *cursor,
                        struct event *event)
{
    if (strcmp(keyword, "origin") == 0)
        return parse_origin(parser, cursor, event);
    if (!parser->has_origin)
        return false;
    if (strcmp(keyword, "begin") == 0)
        return parse_mark(parser, cursor, MARK_BEGIN, event);
    if (strcmp(keyword, "end") == 0)
        return parse_mark(parser, cursor, MARK_END, event);
    if (strcmp(keyword, "bin") == 0)
        return parse_mark(parser, cursor, MARK_BIN, event);
    if (strcmp(keyword, "channel") == 0)
        return parse_channel(parser, cursor, event);
    if (strcmp(keyword, "update") == 0)
        return parse_update(parser, cursor, event);
    if (strcmp(keyword, "note") == 0)
        return parse_note(parser, cursor, event);
    if (strcmp(keyword, "stop") == 0)
        return parse_stop(cursor, event);
    *event = (struct event){.type = EVENT_START};
    return strcmp(keyword, "start") == 0 && next_integer(&cursor, 0, MAX_TIME_NS, &event->time_ns);
}

static enum parsed parse_line(struct record_parser *parser, char *line, struct event *event)
{
    if ((*line >= '0' && *line <= '9') || *line == '-')
        return parse_sample(parser, line, event) ? PARSED_EVENT : PARSED_DAMAGE;
    const char *keyword = next_word(&line);
    if (!keyword)
        return PARSED_NOTHING;
    if (parser->version == 0) {
        bool sound = strcmp(keyword, RECORDING_MAGIC) == 0 &&
                     next_integer(&line, 1, INT32_MAX, &parser->version);
        return sound ? PARSED_NOTHING : PARSED_DAMAGE;
    }
    if (strcmp(keyword, "clock") == 0) {
        memset(parser->context.values, 0,
               (size_t)parser->channel_count * sizeof *parser->context.values);
        parser->has_clock = next_integer(&line, 0, MAX_TIME_US, &parser->context.time_us);
        return parser->has_clock ? PARSED_NOTHING : PARSED_DAMAGE;
    }
    return parse_event(parser, keyword, line, event) ? PARSED_EVENT : PARSED_DAMAGE;
}

enum parsed record_parse(struct record_parser *parser, char *line, struct event *event)
{
    enum parsed parsed = parse_line(parser, line, event);
    if (parsed == PARSED_DAMAGE)
        parser->has_clock = false;
    return parsed;
}

void record_parser_free(struct record_parser *parser)
{
    free(parser->command.items);
}
