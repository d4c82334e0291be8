#include "model/notes.h"

#include "base/number.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far more than anyone reads. It keeps a damaged file from filling memory with them. */
#define MAX_NOTES 2000

static bool is_repeat(const struct notes *notes, const char *code, const char *text)
{
    for (size_t i = 0; i < notes->list.count; i++) {
        const struct note *note = &notes->list.items[i];
        if (strcmp(note->code, code) == 0 && strcmp(note->text, text) == 0)
            return true;
    }
    return false;
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->list.count; i++)
        free(notes->list.items[i].text);
    free(notes->list.items);
    *notes = (struct notes){0};
}

void notes_add(struct notes *notes, const char *code, const char *format, ...)
{
    if (notes->list.count >= MAX_NOTES && notes_have(notes, code))
        return;
    char *text;
    locale_t previous = uselocale(plain_locale());
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    uselocale(previous);
    if (length < 0)
        return;
    struct note *note = is_repeat(notes, code, text) ? NULL : LIST_ADD(&notes->list);
    if (!note) {
        free(text);
        return;
    }
    COPY_STRING(note->code, code);
    note->text = text;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->list.count; i++)
        notes_add(notes, more->list.items[i].code, "%s", more->list.items[i].text);
}

bool notes_have(const struct notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (strcmp(notes->list.items[i].code, code) == 0)
            return true;
    return false;
}
