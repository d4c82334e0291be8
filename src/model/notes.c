#include "model/notes.h"

#include "base/number.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far more than anyone reads. It keeps a damaged file from filling memory with them. */
#define MAX_NOTES 2000

static const struct {
    const char *name;
    unsigned groups;
} codes[NOTE_CODE_COUNT] = {
#define NOTE_CODE(constant, code, groups) [constant] = {code, groups},
#include "model/note_codes.def"
#undef NOTE_CODE
};

static bool is_repeat(const struct notes *notes, const char *code, const char *text)
{
    for (size_t i = 0; i < notes->list.count; i++) {
        const struct note *note = &notes->list.items[i];
        if (strcmp(note->code, code) == 0 && strcmp(note->text, text) == 0)
            return true;
    }
    return false;
}

const char *note_code_name(enum note_code code)
{
    return codes[code].name;
}

bool note_is(const struct note *note, enum note_code code)
{
    return strcmp(note->code, codes[code].name) == 0;
}

bool note_is_in(const struct note *note, enum note_group group)
{
    for (enum note_code code = 0; code < NOTE_CODE_COUNT; code++)
        if ((codes[code].groups & group) && note_is(note, code))
            return true;
    return false;
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->list.count; i++)
        free(notes->list.items[i].text);
    free(notes->list.items);
    *notes = (struct notes){0};
}

void notes_add(struct notes *notes, enum note_code code, const char *format, ...)
{
    char *text;
    locale_t previous = uselocale(plain_locale());
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    uselocale(previous);
    if (length < 0)
        return;
    notes_add_named(notes, codes[code].name, text);
    free(text);
}

void notes_add_named(struct notes *notes, const char *code, const char *text)
{
    if ((notes->list.count >= MAX_NOTES && notes_have_named(notes, code)) ||
        is_repeat(notes, code, text))
        return;
    struct note note = {.text = strdup(text)};
    COPY_STRING(note.code, code);
    if (!note.text || !LIST_APPEND(&notes->list, note))
        free(note.text);
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->list.count; i++)
        notes_add_named(notes, more->list.items[i].code, more->list.items[i].text);
}

bool notes_have(const struct notes *notes, enum note_code code)
{
    return notes_have_named(notes, codes[code].name);
}

bool notes_have_named(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (strcmp(notes->list.items[i].code, code) == 0)
            return true;
    return false;
}

bool notes_have_any(const struct notes *notes, enum note_group group)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (note_is_in(&notes->list.items[i], group))
            return true;
    return false;
}
