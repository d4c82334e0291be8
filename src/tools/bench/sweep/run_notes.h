/* The notes of many runs, as one note for each code. */
#pragma once

#include "model/summary.h"

struct run_note {
    struct note first;
    struct names channel_ids;
    size_t run_count, last_run;
    bool varies; /* its text does, so the first is only an example */
};

/* Empty when zeroed. */
struct run_notes {
    LIST(struct run_note) list;
    size_t run_count;
};

/* Takes one run's notes, and lists their codes in `codes`, with spaces between. */
void run_notes_add(struct run_notes *notes, const struct summary *summary, char *codes,
                   size_t size);
/* Each says which channels had it, and in how many runs. */
void run_notes_summarise(const struct run_notes *notes, struct notes *out);
void run_notes_free(struct run_notes *notes);
