#include "formats/recording/readings_csv.h"

#include "base/clock.h"
#include "base/escape.h"
#include "formats/recording/writer.h"

#include <math.h>
#include <stdlib.h>

static void describe(struct reading_rows *rows, struct channel_cells *cells,
                     const struct channel *channel)
{
    text_free(&cells->identity);
    text_free(&cells->description);
    const char *const fields[] = {rows->origin.host, channel->id, kind_name(channel->kind),
                                  channel->estimated ? "true" : "false"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        text_add_char(&cells->identity, ',');
        add_csv_field(&cells->identity, fields[i]);
    }
    record_add_channel(&cells->description, channel);
    text_consume(&cells->description, cells->description.length > 0);
    rows->out->failed |= cells->identity.failed || cells->description.failed;
}

static void add_channel(struct reading_rows *rows, const struct channel *channel)
{
    struct channel_cells *cells = LIST_ADD(&rows->channels);
    if (cells)
        describe(rows, cells, channel);
    rows->out->failed |= !cells;
}

static void add_reasons(struct text *out, double bits)
{
    if (!(bits >= 0 && bits <= UINT32_MAX))
        return;
    const char *separator = "";
    for (enum throttle_reason reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        if ((uint32_t)bits & BIT(reason)) {
            text_printf(out, "%s%s", separator, throttle_reason_name(reason));
            separator = " ";
        }
    }
    text_add(out, *separator ? "" : "none");
}

static void add_sample(struct reading_rows *rows, size_t channel, const struct sample *sample)
{
    struct text *out = rows->out;
    if (!rows->has_first)
        rows->first_ns = sample->time_ns;
    rows->has_first = true;
    if (!rows->origin.undated)
        text_add_decimal(out, ns_to_s(sample->time_ns) + ns_to_s(rows->origin.unix_offset_ns), 6);
    text_add_char(out, ',');
    text_add_decimal(out, ns_to_s(sample->time_ns) - ns_to_s(rows->first_ns), 6);
    struct channel_cells *cells = &rows->channels.items[channel];
    text_add(out, text_string(&cells->identity));
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        double value = sample_value(sample, quantity);
        text_add_char(out, ',');
        if (quantity == THROTTLE_BITS)
            add_reasons(out, value);
        else if (isfinite(value))
            text_add_decimal(out, value, 6);
    }
    text_add_char(out, ',');
    if (cells->description.length > 0)
        add_csv_field(out, text_string(&cells->description));
    text_free(&cells->description);
    text_add_char(out, '\n');
}

static void take(void *self, const struct event *event)
{
    struct reading_rows *rows = self;
    if (event->type == EVENT_ORIGIN) {
        reading_rows_free(rows);
        rows->origin = *event->origin;
    } else if (event->type == EVENT_CHANNEL) {
        add_channel(rows, event->channel);
    } else if (event->type == EVENT_UPDATE && (size_t)event->channel_index < rows->channels.count) {
        describe(rows, &rows->channels.items[event->channel_index], event->channel);
    } else if (event->type == EVENT_SAMPLE && (size_t)event->channel_index < rows->channels.count) {
        add_sample(rows, (size_t)event->channel_index, event->sample);
    }
}

void reading_rows_header(struct text *out)
{
    text_add(out, "unix_s,elapsed_s,host,channel,kind,estimated");
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        text_printf(out, ",%s", quantity == THROTTLE_BITS ? "throttle" : quantity_name(quantity));
    text_add(out, ",sensor\n");
}

struct sink reading_rows_sink(struct reading_rows *rows)
{
    return (struct sink){take, rows};
}

void reading_rows_free(struct reading_rows *rows)
{
    for (size_t i = 0; i < rows->channels.count; i++) {
        text_free(&rows->channels.items[i].identity);
        text_free(&rows->channels.items[i].description);
    }
    free(rows->channels.items);
    *rows = (struct reading_rows){.out = rows->out};
}
