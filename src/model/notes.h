/* Notes tell the user how far to trust a figure: what happened, and what to do about it. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct note {
    char code[32]; /* stable, for scripts: "counter_stuck" */
    char *text;
};

/* Empty when zeroed. */
struct notes {
    LIST(struct note) list;
};

void notes_free(struct notes *notes);
/* Adds a note, unless the very same one is there already. */
void notes_add(struct notes *notes, const char *code, const char *format, ...) PRINTF_LIKE(3);
void notes_add_all(struct notes *notes, const struct notes *more);
bool notes_have(const struct notes *notes, const char *code);
