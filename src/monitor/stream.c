#include "monitor/stream.h"

static void take_event(void *self, const struct event *event)
{
    struct monitor *monitor = self;
    emit_event(analysis_sink(monitor->analysis), event);
    emit_event(monitor->options.observer, event);
    if (monitor->recorder)
        emit_event(recorder_sink(monitor->recorder), event);
    if (monitor->relay)
        emit_event(relay_sink(monitor->relay), event);
}

struct sink stream_sink(struct monitor *monitor)
{
    return (struct sink){take_event, monitor};
}
