/* How often something was wrong in a file, and where first. */
#pragma once

#include "model/notes.h"

#include <stdint.h>

#define LINES_SKIPPED_TEXT "Lines of the log that are not whole rows were skipped"

struct incidents {
    int64_t count, first_line;
};

static inline void incidents_add(struct incidents *incidents, int64_t line)
{
    if (incidents->count++ == 0)
        incidents->first_line = line;
}

/* Adds the note "WHAT: 3, from line 7.", unless there were none. */
static inline void incidents_note(const struct incidents *incidents, enum note_code code,
                                  const char *what, struct notes *notes)
{
    if (incidents->count)
        notes_add(notes, code, "%s: %lld, from line %lld.", what, (long long)incidents->count,
                  (long long)incidents->first_line);
}
