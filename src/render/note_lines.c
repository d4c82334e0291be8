#include "render/note_lines.h"

#include "render/phrases.h"

#include <stdlib.h>

#define MAX_NAMED_CHANNELS 4
#define MAX_SHOWN_PER_CODE 4

struct like_notes {
    const struct note *note;
    size_t channel_count;
    size_t channels[MAX_NAMED_CHANNELS];
};

struct groups {
    struct names texts;
    LIST(struct like_notes) list; /* in step with `texts` */
    bool failed;
};

struct limiter {
    note_line_taker *take;
    void *self;
    struct names codes;
    LIST(size_t) line_counts; /* so far, in step with `codes` */
    size_t count, omitted;
    bool failed;
};

static struct like_notes *group_of(struct groups *groups, const struct note *note)
{
    int index = groups->failed ? -1 : names_add(&groups->texts, note->text);
    if (index >= 0 && (size_t)index < groups->list.count)
        return &groups->list.items[index];
    struct like_notes *group = index < 0 ? NULL : LIST_ADD(&groups->list);
    if (group)
        group->note = note;
    groups->failed = !group;
    return group;
}

static void gather(struct groups *groups, const struct summary *summary)
{
    for (size_t i = 0; i < summary->notes.list.count; i++)
        group_of(groups, &summary->notes.list.items[i]);
    for (size_t channel = 0; channel < summary->channels.count; channel++) {
        const struct notes *notes = &summary->channels.items[channel].notes;
        for (size_t i = 0; i < notes->list.count; i++) {
            struct like_notes *group = group_of(groups, &notes->list.items[i]);
            if (group && group->channel_count++ < MAX_NAMED_CHANNELS)
                group->channels[group->channel_count - 1] = channel;
        }
    }
}

static void add_channel_names(struct text *out, const struct summary *summary,
                              const struct like_notes *group)
{
    bool all_fit = group->channel_count <= MAX_NAMED_CHANNELS;
    size_t named = all_fit ? group->channel_count : MAX_NAMED_CHANNELS - 1;
    for (size_t i = 0; i < named; i++) {
        text_add(out, list_separator(i, group->channel_count));
        add_channel_name(out, summary, group->channels[i]);
    }
    if (!all_fit)
        text_printf(out, " and %zu more", group->channel_count - named);
    text_add(out, named > 0 ? ": " : "");
}

bool for_each_distinct_note(const struct summary *summary, distinct_note_taker *take, void *self)
{
    struct groups groups = {0};
    gather(&groups, summary);
    for (size_t i = 0; i < groups.list.count; i++) {
        struct text line = {0};
        add_channel_names(&line, summary, &groups.list.items[i]);
        text_add(&line, groups.list.items[i].note->text);
        take(self, groups.list.items[i].note, text_string(&line));
        groups.failed |= line.failed;
        text_free(&line);
    }
    names_free(&groups.texts);
    free(groups.list.items);
    return !groups.failed;
}

/* The limit is per code, so that a flood of one kind of note never hides another kind. */
static void take_if_room(void *self, const struct note *note, const char *line)
{
    struct limiter *limiter = self;
    int index = limiter->failed ? -1 : names_add(&limiter->codes, note->code);
    limiter->failed = index < 0 || ((size_t)index == limiter->line_counts.count &&
                                    !LIST_ADD(&limiter->line_counts));
    if (limiter->failed || limiter->line_counts.items[index]++ < MAX_SHOWN_PER_CODE)
        limiter->take(limiter->self, limiter->count++, line);
    else
        limiter->omitted++;
}

bool for_each_note_line(const struct summary *summary, note_line_taker *take, void *self)
{
    struct limiter limiter = {take, .self = self};
    bool gathered = for_each_distinct_note(summary, take_if_room, &limiter);
    if (limiter.omitted > 0)
        take(self, limiter.count,
             label_printf("... and %zu more like these; --json has them all.", limiter.omitted)
                 .text);
    names_free(&limiter.codes);
    free(limiter.line_counts.items);
    return gathered && !limiter.failed;
}
