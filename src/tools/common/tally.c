#include "tools/common/tally.h"

static void finish_host(struct tally *tally)
{
    if (!tally->aggregator)
        return;
    aggregator_finish(tally->aggregator);
    tally->out_of_memory |=
        !aggregator_summarise(tally->aggregator, tally->stop_ns, &tally->summary);
    if (!tally->out_of_memory)
        outputs_end_host(tally->outputs, &tally->summary);
    aggregator_free(tally->aggregator);
    tally->aggregator = NULL;
}

static void pass_on(struct tally *tally, const struct event *event)
{
    if (!tally->aggregator)
        return;
    tally->to_aggregator.take(tally->to_aggregator.self, event);
    if (tally->to_outputs.take)
        tally->to_outputs.take(tally->to_outputs.self, event);
    if (tally->makes_rows)
        outputs_spool(tally->outputs);
}

static void begin_host(struct tally *tally, struct origin origin)
{
    finish_host(tally);
    tally->aggregator = aggregator_new();
    tally->out_of_memory |= !tally->aggregator;
    if (!tally->aggregator)
        return;
    struct row_sink windows = outputs_window_sink(tally->outputs);
    aggregator_send_rows(tally->aggregator, windows);
    tally->to_aggregator = aggregator_sink(tally->aggregator);
    tally->to_outputs = outputs_reading_sink(tally->outputs);
    tally->makes_rows = windows.take || tally->to_outputs.take;
    if (tally->unnamed_host && !*origin.host)
        COPY_STRING(origin.host, tally->unnamed_host);
    pass_on(tally, &(struct event){.type = EVENT_ORIGIN, .origin = &origin});
}

static void take(void *self, const struct event *event)
{
    struct tally *tally = self;
    if (event->type == EVENT_STOP)
        tally->stop_ns = event->time_ns;
    if (event->type == EVENT_ORIGIN)
        begin_host(tally, *event->origin);
    else
        pass_on(tally, event);
}

void tally_init(struct tally *tally, struct outputs *outputs)
{
    *tally = (struct tally){.outputs = outputs};
    summary_init(&tally->summary);
}

void tally_free(struct tally *tally)
{
    aggregator_free(tally->aggregator);
    window_file_free(tally->windows);
    summary_free(&tally->summary);
}

struct sink tally_sink(struct tally *tally)
{
    struct sink sink = {take, tally};
    return tally->windows ? window_file_sink(tally->windows, sink) : sink;
}

bool tally_finish_host(struct tally *tally, struct error *error)
{
    finish_host(tally);
    return !tally->out_of_memory || fail_out_of_memory(error);
}
