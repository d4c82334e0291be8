#include "render/folded_notes.h"

#include "base/ascii.h"
#include "base/units.h"
#include "render/note_lines.h"

#include <stdlib.h>

#define MAX_LINES 300        /* as a page's tables keep */
#define MAX_FOLDS_PER_CODE 4 /* and one more for all the rest */

struct fold {
    LIST(struct text) lines;
    size_t line_count;
    size_t channel_count, last_channel;
    struct names hosts;
    bool is_hostless; /* some note in it is on no known host */
};

struct folds {
    struct names keys;
    LIST(struct fold) list; /* in step with `keys` */
    bool failed;
};

static bool has_room_for(const struct folds *folds, const char *code)
{
    size_t count = 0;
    size_t length = strlen(code);
    for (size_t i = 0; i < folds->keys.strings.count; i++) {
        const char *key = folds->keys.strings.items[i];
        count += strncmp(key, code, length) == 0 && key[length] == ':';
    }
    return count < MAX_FOLDS_PER_CODE;
}

/*
 * Notes of one code are alike if they end in the same word, figures aside. That word is of their
 * remedy or cause, so throttling by heat does not hide among throttling by the power limit.
 */
static void add_key(struct text *key, const struct folds *folds, const struct note *note)
{
    const char *last_word = strrchr(note->text, ' ');
    text_printf(key, "%s:", note->code);
    for (const char *at = last_word ? last_word : note->text; *at; at++)
        if (!is_digit(*at))
            text_add_char(key, *at);
    if (names_find(&folds->keys, text_string(key)) < 0 && !has_room_for(folds, note->code)) {
        text_consume(key, key->length);
        text_add(key, note->code);
    }
}

/* NULL when memory runs out. */
static struct fold *fold_of(struct folds *folds, const struct note *note)
{
    struct text key = {0};
    add_key(&key, folds, note);
    int index = folds->failed || key.failed ? -1 : names_add(&folds->keys, text_string(&key));
    text_free(&key);
    if (index >= 0 && (size_t)index < folds->list.count)
        return &folds->list.items[index];
    struct fold *fold = index < 0 ? NULL : LIST_ADD(&folds->list);
    folds->failed = !fold;
    return fold;
}

static void take_line(void *self, const struct note *note, const char *line)
{
    struct folds *folds = self;
    struct fold *fold = fold_of(folds, note);
    if (!fold || fold->line_count++ >= MAX_LINES)
        return;
    struct text *kept = LIST_ADD(&fold->lines);
    if (kept)
        text_add(kept, line);
    folds->failed = !kept || kept->failed;
}

/* A note on the run has its host only in its text, as in "nvidia:0 on node1 was throttled". */
static bool add_named_host(struct fold *fold, const struct names *hosts, const char *text)
{
    const char *on = strstr(text, " on ");
    if (!on)
        return false;
    char name[sizeof((struct host_summary){0}).name];
    COPY_STRING(name, on + strlen(" on "));
    name[strcspn(name, " ")] = '\0';
    return names_find(hosts, name) >= 0 && names_add(&fold->hosts, name) >= 0;
}

static void count_run_notes(struct folds *folds, const struct summary *summary)
{
    struct names hosts = {0};
    for (size_t i = 0; i < summary->hosts.count; i++)
        folds->failed |= names_add(&hosts, summary->hosts.items[i].name) < 0;
    for (size_t i = 0; i < summary->notes.list.count; i++) {
        const struct note *note = &summary->notes.list.items[i];
        struct fold *fold = fold_of(folds, note);
        if (fold)
            fold->is_hostless |= !add_named_host(fold, &hosts, note->text);
    }
    names_free(&hosts);
}

static void count_channel_notes(struct folds *folds, const struct summary *summary)
{
    for (size_t channel = 0; channel < summary->channels.count; channel++) {
        const struct channel_summary *entry = &summary->channels.items[channel];
        for (size_t i = 0; i < entry->notes.list.count; i++) {
            struct fold *fold = fold_of(folds, &entry->notes.list.items[i]);
            if (!fold)
                return;
            fold->channel_count += fold->channel_count == 0 || fold->last_channel != channel;
            fold->last_channel = channel;
            folds->failed |=
                names_add(&fold->hosts, summary->hosts.items[entry->host_index].name) < 0;
        }
    }
}

static struct label extent_label(const struct fold *fold)
{
    struct label channels = number_label((double)fold->channel_count);
    struct label hosts = number_label((double)fold->hosts.strings.count);
    bool has_hosts = fold->hosts.strings.count > 1;
    if (fold->is_hostless || (fold->channel_count < 2 && !has_hosts))
        return label_printf("%s notes are like this one.",
                            number_label((double)fold->line_count).text);
    if (fold->channel_count < 2)
        return label_printf("%s hosts have a note like this.", hosts.text);
    return label_printf("%s channels%s have a note like this.", channels.text,
                        has_hosts ? label_printf(" on %s hosts", hosts.text).text : "");
}

static void free_folds(struct folds *folds)
{
    for (size_t i = 0; i < folds->list.count; i++) {
        struct fold *fold = &folds->list.items[i];
        for (size_t line = 0; line < fold->lines.count; line++)
            text_free(&fold->lines.items[line]);
        free(fold->lines.items);
        names_free(&fold->hosts);
    }
    free(folds->list.items);
    names_free(&folds->keys);
}

bool for_each_folded_note(const struct summary *summary, folded_note_taker *take, void *self)
{
    struct folds folds = {0};
    bool gathered = for_each_distinct_note(summary, take_line, &folds);
    count_run_notes(&folds, summary);
    count_channel_notes(&folds, summary);
    for (size_t i = 0; i < folds.list.count; i++) {
        const struct fold *fold = &folds.list.items[i];
        if (fold->lines.count > 0)
            take(self, &(struct folded_note){fold->line_count > 1 ? extent_label(fold)
                                                                  : (struct label){""},
                                             fold->lines.items, fold->lines.count,
                                             fold->line_count - fold->lines.count});
    }
    free_folds(&folds);
    return gathered && !folds.failed;
}
