#include "formats/recording/writer.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The time and every value are written in full this often, so a damaged line spoils little. */
#define CLOCK_LINE_EVERY_US 10000000
#define MAX_COMMAND_BYTES 100000
/* A double holds every whole number up to here. */
#define MAX_DIFFERENCE 9e15

static void add_escaped(struct text *text, const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at <= ' ' || *at == '%' || *at == '=' || *at == 0x7f)
            text_printf(text, "%%%02X", *at);
        else
            text_add_char(text, (char)*at);
    }
}

static void add_number(struct text *text, int64_t value)
{
    text_add_char(text, ' ');
    text_add_integer(text, value);
}

/* The short form where it reads back as the very same double. */
static void add_exact(struct text *text, double value)
{
    double scale = power_of_ten(VALUE_DECIMALS);
    if (fabs(value) < 1e9 && round(value * scale) / scale == value)
        text_add_decimal(text, value, VALUE_DECIMALS);
    else
        text_printf(text, "%.17g", value);
}

static bool is_zero(const char *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool is_left_out(const struct field *field, const void *value)
{
    if (field->type == FIELD_FIGURE)
        return !isfinite(*(const double *)value);
    return field->type != FIELD_KIND && field->type != FIELD_INT &&
           is_zero(value, field->type == FIELD_STRING ? 1 : field->size);
}

static void add_fields(struct text *text, const struct field *fields, const void *owner)
{
    for (const struct field *field = fields; field->key; field++) {
        const void *value = (const char *)owner + field->offset;
        if (is_left_out(field, value))
            continue;
        text_printf(text, " %s=", field->key);
        switch (field->type) {
        case FIELD_STRING:
            add_escaped(text, value);
            break;
        case FIELD_FLAG:
            text_add_char(text, '1');
            break;
        case FIELD_INT:
        case FIELD_COUNT:
            text_add_integer(text, *(const int *)value);
            break;
        case FIELD_INT64:
            text_add_integer(text, *(const int64_t *)value);
            break;
        case FIELD_DECIMAL:
        case FIELD_FIGURE:
            add_exact(text, *(const double *)value);
            break;
        case FIELD_KIND:
            text_add(text, kind_name(*(const enum kind *)value));
            break;
        }
    }
}

void record_add_channel(struct text *text, const struct channel *channel)
{
    add_fields(text, channel_fields, channel);
}

static void add_tags(struct text *text, const char *key, const struct tags *tags)
{
    for (unsigned i = 0; tags && i < tags->count; i++) {
        text_printf(text, " %s=", key);
        add_escaped(text, tags->items[i].key);
        text_add_char(text, '=');
        add_escaped(text, tags->items[i].value);
    }
}

static void add_origin(struct text *text, const struct origin *origin)
{
    text_add(text, "origin");
    add_fields(text, origin_fields, origin);
    add_tags(text, "label", origin->provenance.labels);
    size_t bytes = 0;
    for (char *const *word = origin->command; word && *word; word++) {
        bytes += strlen(*word) + sizeof " arg=";
        text_add(text, " arg=");
        add_escaped(text, bytes > MAX_COMMAND_BYTES ? "..." : *word);
        if (bytes > MAX_COMMAND_BYTES)
            break;
    }
}

static void add_value(struct text *text, enum quantity quantity, double previous, double value)
{
    text_add_char(text, quantity_table[quantity].letter);
    if (value == previous && value != 0)
        return;
    double difference = difference_between(quantity, previous, value);
    if (!isfinite(value)) {
        text_add_char(text, '?');
    } else if (fabs(difference) < MAX_DIFFERENCE &&
               add_difference(quantity, previous, difference) == value) {
        text_add_integer(text, (int64_t)difference);
    } else {
        text_add_char(text, '=');
        add_exact(text, value);
        text_add_char(text, ';');
    }
}

static void add_line_to_checksum(struct record_writer *writer, size_t line_offset)
{
    if (!writer->text.failed)
        writer->checksum = checksum_with(writer->checksum, writer->text.bytes + line_offset);
}

/* A reading rests on those before it, so one that is changed or lost must not go unseen. */
static void add_check(struct record_writer *writer)
{
    if (writer->has_clock)
        text_printf(&writer->text, "check %" PRIu32 "\n", writer->checksum);
    writer->checksum = 0;
    writer->has_clock = false;
}

static void add_clock(struct record_writer *writer, int64_t time_us)
{
    add_check(writer);
    size_t line_offset = writer->text.length;
    text_printf(&writer->text, "clock %" PRId64, time_us);
    add_line_to_checksum(writer, line_offset);
    text_add_char(&writer->text, '\n');
    writer->context = (struct sample_context){.time_us = time_us};
    writer->clock_line_us = time_us;
    writer->has_clock = true;
}

static void add_sample(struct record_writer *writer, int channel_index, const struct sample *sample)
{
    struct text *text = &writer->text;
    struct sample_context *context = &writer->context;
    int64_t time_us = sample->time_ns / NS_PER_US;
    if (!writer->has_clock || llabs(time_us - writer->clock_line_us) >= CLOCK_LINE_EVERY_US)
        add_clock(writer, time_us);
    size_t line_offset = text->length;
    text_add_integer(text, time_us - context->time_us);
    if (channel_index != context->next_channel_index)
        add_number(text, channel_index);
    context->time_us = time_us;
    context->next_channel_index = channel_index + 1;
    FOR_EACH_QUANTITY (quantity, sample->present) {
        double *previous = &context->values[channel_index][quantity];
        add_value(text, quantity, *previous, sample->values[quantity]);
        *previous = isfinite(sample->values[quantity]) ? sample->values[quantity] : NAN;
    }
    add_line_to_checksum(writer, line_offset);
}

/* As a hexadecimal number in which bit N stands for channel N. */
static void add_channel_set(struct text *text, const struct channel_set *set)
{
    int digit = MAX_CHANNELS / 4 - 1;
    while (digit >= 16 && set->words[digit / 16] == 0)
        digit -= 16;
    while (digit > 0 && set->words[digit / 16] >> (digit % 16 * 4) == 0)
        digit--;
    text_add_char(text, ' ');
    for (; digit >= 0; digit--)
        text_add_char(text, "0123456789abcdef"[(set->words[digit / 16] >> (digit % 16 * 4)) & 15]);
}

/* A line of its own, since a run of an earlier release skips a line but not a word. */
void record_add_detail(struct text *text, const struct mark *mark)
{
    text_add(text, "detail");
    if (mark->thread_id)
        text_printf(text, " thread=%" PRId32, mark->thread_id);
    if (mark->parent) {
        text_add(text, " parent=");
        add_escaped(text, mark->parent);
    }
    add_tags(text, "tag", mark->tags);
    text_add_char(text, '\n');
}

static void add_mark(struct text *text, const struct mark *mark)
{
    static const char *const keywords[] = {"begin", "end", "bin"};
    if (mark->thread_id || mark->parent || mark->tags)
        record_add_detail(text, mark);
    text_add(text, keywords[mark->type]);
    record_add_word(text, mark->name);
    add_channel_set(text, &mark->channels);
    add_number(text, mark->begin_ns);
    if (mark->type == MARK_BEGIN)
        return;
    add_number(text, mark->end_ns - mark->begin_ns);
    if (mark->type == MARK_BIN) {
        add_number(text, mark->count);
        add_number(text, mark->busy_ns);
    }
    record_add_work(text, &mark->work);
}

static void take_event(void *self, const struct event *event)
{
    struct record_writer *writer = self;
    struct text *text = &writer->text;
    switch (event->type) {
    case EVENT_ORIGIN:
        text_printf(text, "%s %d\n", RECORDING_MAGIC,
                    writer->has_no_samples ? 1 : RECORDING_VERSION);
        add_origin(text, event->origin);
        break;
    case EVENT_CHANNEL:
    case EVENT_UPDATE:
        text_printf(text, "%s %d", event->type == EVENT_CHANNEL ? "channel" : "update",
                    event->channel_index);
        add_fields(text, channel_fields, event->channel);
        break;
    case EVENT_START:
        text_printf(text, "start %" PRId64, event->time_ns);
        break;
    case EVENT_SAMPLE:
        add_sample(writer, event->channel_index, event->sample);
        break;
    case EVENT_IDLE:
        text_printf(text, "idle %" PRId64 " %" PRId64, event->interval.begin_ns,
                    event->interval.end_ns);
        break;
    case EVENT_WORK:
        text_add(text, "work");
        record_add_work(text, event->work);
        break;
    case EVENT_TRIAL:
        text_add(text, "trial");
        add_fields(text, trial_fields, event->trial);
        break;
    case EVENT_TUNING:
        text_add(text, "tuning");
        add_fields(text, tuning_fields, event->tuning);
        break;
    case EVENT_USE:
        text_printf(text, "use %d", event->channel_index);
        add_fields(text, use_fields, event->use);
        break;
    case EVENT_MARK:
        add_mark(text, event->mark);
        break;
    case EVENT_NOTE:
        text_printf(text, "note %d", event->channel_index);
        record_add_word(text, event->note.code);
        record_add_word(text, event->note.text);
        break;
    case EVENT_ACTIVE_INTERVAL:
    case EVENT_OVERLAP:
    case EVENT_RUN_END:
        return; /* they come from merging, and each file's own start and stop imply them */
    case EVENT_STOP:
        add_check(writer);
        text_printf(text, "stop %" PRId64 " %d %d", event->time_ns, event->outcome.exit_code,
                    event->outcome.signal);
        break;
    }
    text_add_char(text, '\n');
}

struct sink record_writer_sink(struct record_writer *writer)
{
    return (struct sink){take_event, writer};
}

void record_add_word(struct text *text, const char *word)
{
    text_add_char(text, ' ');
    add_escaped(text, word);
}

void record_add_work(struct text *text, const struct work_counts *work)
{
    for (unsigned i = 0; i < work->count; i++) {
        record_add_word(text, work->items[i].unit);
        text_add_char(text, '=');
        add_exact(text, work->items[i].amount);
    }
}
