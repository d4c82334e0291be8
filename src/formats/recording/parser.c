#include "formats/recording/parser.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/suggest.h"
#include "formats/recording/first_release.h"
#include "formats/recording/reading_lines.h"
#include "formats/recording/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BIN_COUNT INT64_C(1000000000000)

static bool set_tag(struct tags *tags, char *pair)
{
    const char *key = unescape(strsep(&pair, "="));
    return pair && tags_set(tags, (struct tag){key, unescape(pair)});
}

static bool parse_origin(struct record_parser *parser, char *cursor, struct event *event)
{
    if (parser->has_origin)
        return false;
    parser->origin = (struct origin){.rank = -1};
    parser->command.count = parser->labels.count = 0;
    for (char *word; (word = next_word(&cursor));) {
        if (strncmp(word, "arg=", strlen("arg=")) == 0) {
            char **argument = LIST_ADD(&parser->command);
            if (!argument)
                return false;
            *argument = unescape(word + strlen("arg="));
        } else if (strncmp(word, "label=", strlen("label=")) == 0) {
            /* A later release may allow more labels, which is no damage. */
            if (set_tag(&parser->labels, word + strlen("label=")))
                parser->origin.provenance.labels = &parser->labels;
        } else if (!set_field(origin_fields, &parser->origin, word)) {
            return false;
        }
    }
    if (parser->command.count > 0 && LIST_ADD(&parser->command))
        parser->origin.command = parser->command.items;
    complete_first_release_origin(&parser->origin);
    *event = (struct event){.type = EVENT_ORIGIN, .origin = &parser->origin};
    parser->has_origin = true;
    return true;
}

static bool parse_description(struct record_parser *parser, char *cursor, int64_t index)
{
    parser->channel = (struct channel){0};
    for (char *word; (word = next_word(&cursor));) {
        bool is_kind = strncmp(word, "kind=", strlen("kind=")) == 0;
        if (set_field(channel_fields, &parser->channel, word))
            continue;
        if (!is_kind)
            return false;
        parser->channel.kind = KIND_COUNT;
    }
    channel_set_put(&parser->with_unknown_quantities, (unsigned)index,
                    parser->channel.quantities & ~ALL_QUANTITIES);
    parser->channel.quantities &= ALL_QUANTITIES;
    parser->channel.throttle_reasons &= ALL_THROTTLE_REASONS;
    return true;
}

static bool parse_channel(struct record_parser *parser, char *cursor, struct event *event)
{
    int64_t index;
    if (!parser->has_origin || parser->channel_count == MAX_CHANNELS ||
        !next_integer(&cursor, parser->channel_count, parser->channel_count, &index) ||
        !parse_description(parser, cursor, index))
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
    return parse_description(parser, cursor, index);
}

static bool is_sound_group(struct user_group group)
{
    return group.busy_percent >= 0 && group.holders >= 0;
}

static bool parse_use(struct record_parser *parser, char *cursor, struct event *event)
{
    int64_t index;
    if (!next_integer(&cursor, NO_CHANNEL, parser->channel_count - 1, &index))
        return false;
    struct use *use = &parser->use;
    *use = (struct use){0};
    *event = (struct event){EVENT_USE, (int)index, .use = use};
    return rest_as_fields(&cursor, use_fields, use) && use->length_ns >= 0 &&
           use->length_ns <= use->end_ns && use->end_ns <= MAX_TIME_NS &&
           is_sound_group(use->own) && is_sound_group(use->other) && is_sound_group(use->unknown) &&
           use->error_percent >= 0;
}

static bool parse_idle(char *cursor, struct event *event)
{
    *event = (struct event){.type = EVENT_IDLE, .channel_index = NO_CHANNEL};
    struct interval *idle = &event->interval;
    return next_integer(&cursor, 0, MAX_TIME_NS, &idle->begin_ns) &&
           next_integer(&cursor, idle->begin_ns, MAX_TIME_NS, &idle->end_ns);
}

static bool parse_work(struct record_parser *parser, char *cursor, struct event *event)
{
    parser->work.count = 0;
    *event = (struct event){.type = EVENT_WORK, .work = &parser->work};
    return rest_as_work(&cursor, &parser->work);
}

static bool parse_trial(struct record_parser *parser, char *cursor, struct event *event)
{
    parser->trial = (struct trial){0};
    *event = (struct event){.type = EVENT_TRIAL, .trial = &parser->trial};
    return rest_as_fields(&cursor, trial_fields, &parser->trial);
}

static bool parse_tuning(struct record_parser *parser, char *cursor, struct event *event)
{
    parser->tuning = (struct tuning){0};
    *event = (struct event){.type = EVENT_TUNING, .tuning = &parser->tuning};
    return rest_as_fields(&cursor, tuning_fields, &parser->tuning);
}

static bool set_detail(struct record_parser *parser, const char *key, char *value)
{
    int64_t thread_id;
    if (strcmp(key, "thread") == 0) {
        if (!next_integer(&value, 0, INT32_MAX, &thread_id))
            return false;
        parser->detail.thread_id = (int32_t)thread_id;
    } else if (strcmp(key, "parent") == 0) {
        parser->detail.parent = unescape(value);
    } else if (strcmp(key, "tag") == 0) {
        parser->detail.tags = &parser->tags;
        return set_tag(&parser->tags, value);
    }
    return true;
}

static bool parse_detail(struct record_parser *parser, const char *rest)
{
    text_consume(&parser->detail_line, parser->detail_line.length);
    text_printf(&parser->detail_line, "%s", rest);
    parser->detail = (struct mark){0};
    parser->tags.count = 0;
    char *cursor = parser->detail_line.bytes;
    for (char *value; cursor && (value = next_word(&cursor));) {
        const char *key = strsep(&value, "=");
        if (!value || !set_detail(parser, key, value))
            return false;
    }
    return !parser->detail_line.failed;
}

/* Skips the KEY=VALUE words that a later release may add. */
static bool skip_keys(char *cursor)
{
    for (char *word; (word = next_word(&cursor));)
        if (!strchr(word, '='))
            return false;
    return true;
}

static bool parse_mark(struct record_parser *parser, char *cursor, enum mark_type type,
                       struct event *event)
{
    struct mark *mark = &parser->mark;
    *mark = parser->detail;
    parser->detail = (struct mark){0};
    mark->type = type;
    mark->name = unescape(next_word(&cursor));
    *event = (struct event){.type = EVENT_MARK, .mark = mark};
    if (!mark->name || !next_channel_set(&cursor, &mark->channels) ||
        !next_integer(&cursor, 0, MAX_TIME_NS, &mark->begin_ns))
        return false;
    if (type == MARK_BEGIN)
        return skip_keys(cursor);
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

static enum parsed event_if(bool parsed)
{
    return parsed ? PARSED_EVENT : PARSED_DAMAGE;
}

/*
 * A single letter is more likely a value, from a reading's line that was broken in two. A word that
 * is one slip from these is more likely one of them, whose loss would change a figure.
 */
static bool may_be_keyword(const char *word)
{
    static const char *const needed[] = {"begin", "end", "bin", "clock", "update"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (edit_distance(word, needed[i]) <= 1)
            return false;
    return is_lower(word[0]) && word[1] && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz_-")];
}

static enum parsed parse_event(struct record_parser *parser, const char *keyword, char *cursor,
                               struct event *event)
{
    if (strcmp(keyword, "origin") == 0)
        return event_if(parse_origin(parser, cursor, event));
    if (strcmp(keyword, "begin") == 0)
        return event_if(parse_mark(parser, cursor, MARK_BEGIN, event));
    if (strcmp(keyword, "end") == 0)
        return event_if(parse_mark(parser, cursor, MARK_END, event));
    if (strcmp(keyword, "bin") == 0)
        return event_if(parse_mark(parser, cursor, MARK_BIN, event));
    if (strcmp(keyword, "detail") == 0)
        return parse_detail(parser, cursor) ? PARSED_NOTHING : PARSED_DAMAGE;
    if (strcmp(keyword, "use") == 0)
        return event_if(parse_use(parser, cursor, event));
    if (strcmp(keyword, "idle") == 0)
        return event_if(parse_idle(cursor, event));
    if (strcmp(keyword, "work") == 0)
        return event_if(parse_work(parser, cursor, event));
    if (strcmp(keyword, "trial") == 0)
        return event_if(parse_trial(parser, cursor, event));
    if (strcmp(keyword, "tuning") == 0)
        return event_if(parse_tuning(parser, cursor, event));
    if (strcmp(keyword, "channel") == 0)
        return event_if(parse_channel(parser, cursor, event));
    if (strcmp(keyword, "update") == 0)
        return event_if(parse_update(parser, cursor, event));
    if (strcmp(keyword, "note") == 0)
        return event_if(parse_note(parser, cursor, event));
    if (strcmp(keyword, "stop") == 0)
        return event_if(parse_stop(cursor, event));
    if (strcmp(keyword, "start") == 0) {
        *event = (struct event){.type = EVENT_START};
        return event_if(next_integer(&cursor, 0, MAX_TIME_NS, &event->time_ns));
    }
    parser->skipped_unknown = may_be_keyword(keyword);
    return parser->skipped_unknown ? PARSED_NOTHING : PARSED_DAMAGE;
}

static enum parsed parse_line(struct record_parser *parser, char *line, struct event *event)
{
    bool is_sample = is_digit(*line) || *line == '-';
    if (parser->version > 1 && (is_sample || strncmp(line, "clock ", strlen("clock ")) == 0))
        parser->checksum = checksum_with(parser->checksum, line);
    if (is_sample)
        return event_if(parse_sample_line(parser, line, event));
    const char *keyword = next_word(&line);
    if (!keyword)
        return PARSED_NOTHING;
    if (parser->version == 0) {
        bool sound = strcmp(keyword, RECORDING_MAGIC) == 0 &&
                     next_integer(&line, 1, INT32_MAX, &parser->version);
        return sound ? PARSED_NOTHING : PARSED_DAMAGE;
    }
    if (strcmp(keyword, "clock") == 0)
        return parse_clock_line(parser, line) ? PARSED_NOTHING : PARSED_DAMAGE;
    if (parser->version > 1 && strcmp(keyword, "check") == 0)
        return parse_check_line(parser, line) ? PARSED_NOTHING : PARSED_DAMAGE;
    enum parsed parsed = parse_event(parser, keyword, line, event);
    return parsed == PARSED_EVENT && !parser->has_origin ? PARSED_DAMAGE : parsed;
}

enum parsed record_parse(struct record_parser *parser, char *line, struct event *event)
{
    parser->skipped_unknown = parser->failed_check = false;
    enum parsed parsed = parse_line(parser, line, event);
    if (parsed == PARSED_DAMAGE) {
        parser->has_clock = false;
        parser->detail = (struct mark){0};
    }
    return parsed;
}

void record_parser_free(struct record_parser *parser)
{
    free(parser->command.items);
    text_free(&parser->detail_line);
}
