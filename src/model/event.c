#include "model/event.h"

void emit_origin(struct sink sink, const struct origin *origin)
{
    sink.take(sink.self, &(struct event){.type = EVENT_ORIGIN, .origin = origin});
}

void emit_channel(struct sink sink, int channel_index, const struct channel *channel)
{
    sink.take(sink.self, &(struct event){EVENT_CHANNEL, channel_index, .channel = channel});
}

void emit_start(struct sink sink, int64_t time_ns)
{
    sink.take(sink.self, &(struct event){.type = EVENT_START, .time_ns = time_ns});
}

void emit_sample(struct sink sink, int channel_index, const struct sample *sample)
{
    sink.take(sink.self, &(struct event){EVENT_SAMPLE, channel_index, .sample = sample});
}

void emit_mark(struct sink sink, const struct mark *mark)
{
    sink.take(sink.self, &(struct event){.type = EVENT_MARK, .mark = mark});
}

void emit_note(struct sink sink, int channel_index, const char *code, const char *text)
{
    sink.take(sink.self, &(struct event){EVENT_NOTE, channel_index, .note = {code, text}});
}

void emit_stop(struct sink sink, int64_t time_ns, struct outcome outcome)
{
    sink.take(sink.self, &(struct event){EVENT_STOP, .time_ns = time_ns, .outcome = outcome});
}
