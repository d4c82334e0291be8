#include "unit/event_list.h"

#include <inttypes.h>

void describe_mark(struct text *lines, const struct mark *mark)
{
    static const char *const types[] = {"begin", "end", "bin"};
    text_printf(lines, "%s %s %#" PRIx64 " %" PRId64, types[mark->type], mark->name,
                mark->channels.words[0], mark->begin_ns);
    if (mark->type != MARK_BEGIN)
        text_printf(lines, "-%" PRId64, mark->end_ns);
    for (unsigned i = 0; i < mark->work.count; i++)
        text_printf(lines, " %s=%g", mark->work.items[i].unit, mark->work.items[i].amount);
    if (mark->thread_id)
        text_printf(lines, " thread=%d", mark->thread_id);
    if (mark->parent)
        text_printf(lines, " parent=%s", mark->parent);
    for (unsigned i = 0; mark->tags && i < mark->tags->count; i++)
        text_printf(lines, " %s:%s", mark->tags->items[i].key, mark->tags->items[i].value);
    text_add_char(lines, '\n');
}

static void take(void *self, const struct event *event)
{
    struct text *lines = self;
    if (event->type == EVENT_MARK)
        describe_mark(lines, event->mark);
    else if (event->type == EVENT_NOTE)
        text_printf(lines, "note %s\n", event->note.code);
    else if (event->type == EVENT_USE)
        text_printf(lines, "use %d %" PRId64 "+%" PRId64 " own=%g/%d other=%g/%d\n",
                    event->channel_index, event->use->end_ns - event->use->length_ns,
                    event->use->length_ns, event->use->own.busy_percent, event->use->own.holders,
                    event->use->other.busy_percent, event->use->other.holders);
}

struct sink event_list_sink(struct text *lines)
{
    return (struct sink){take, lines};
}
