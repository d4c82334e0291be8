#include "tools/bench/sweep/run_notes.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static struct run_note *entry_for(struct run_notes *notes, const struct note *note)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (strcmp(notes->list.items[i].first.code, note->code) == 0)
            return &notes->list.items[i];
    struct run_note *entry = LIST_ADD(&notes->list);
    if (entry) {
        entry->first = *note;
        entry->first.text = strdup(note->text);
    }
    return entry;
}

static void take(struct run_notes *notes, const struct notes *more, const char *channel_id,
                 struct text *codes)
{
    for (size_t i = 0; i < more->list.count; i++) {
        const struct note *note = &more->list.items[i];
        /* Throttling notes are dropped: a sweep throttles on purpose, and reports that itself. */
        struct run_note *entry = note_is(note, NOTE_THROTTLED) ? NULL : entry_for(notes, note);
        if (entry && entry->first.text)
            entry->varies |= strcmp(entry->first.text, note->text) != 0;
        if (entry && channel_id)
            names_add(&entry->channel_ids, channel_id);
        if (entry && entry->last_run != notes->run_count) {
            entry->last_run = notes->run_count;
            entry->run_count++;
            text_printf(codes, "%s%s", codes->length > 0 ? " " : "", entry->first.code);
        }
    }
}

void run_notes_add(struct run_notes *notes, const struct summary *summary, char *codes, size_t size)
{
    struct text seen = {0};
    notes->run_count++;
    take(notes, &summary->notes, NULL, &seen);
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (entry->in_total || kind_is_accelerator(entry->channel.kind))
            take(notes, &entry->notes, entry->channel.id, &seen);
    }
    copy_string(codes, size, text_string(&seen));
    text_free(&seen);
}

void run_notes_summarise(const struct run_notes *notes, struct notes *out)
{
    for (size_t i = 0; i < notes->list.count; i++) {
        const struct run_note *entry = &notes->list.items[i];
        struct text where = {0};
        if (entry->run_count < notes->run_count)
            text_printf(&where, "In %zu of %zu runs", entry->run_count, notes->run_count);
        for (size_t j = 0; j < entry->channel_ids.strings.count; j++)
            text_printf(&where, "%s%s", where.length > 0 ? ", " : "",
                        entry->channel_ids.strings.items[j]);
        if (entry->varies)
            text_add(&where, where.length > 0 ? ", for example" : "For example");
        text_printf(&where, "%s%s", where.length > 0 ? ": " : "",
                    entry->first.text ? entry->first.text : entry->first.code);
        notes_add_named(out, entry->first.code, text_string(&where));
        text_free(&where);
    }
}

void run_notes_free(struct run_notes *notes)
{
    for (size_t i = 0; i < notes->list.count; i++) {
        free(notes->list.items[i].first.text);
        names_free(&notes->list.items[i].channel_ids);
    }
    free(notes->list.items);
    *notes = (struct run_notes){0};
}
