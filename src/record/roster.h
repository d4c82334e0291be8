/* Who wrote a set of recordings, and whether they are one whole job. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/notes.h"
#include "record/likeness.h"

struct member {
    const char *path;
    struct origin origin; /* less the command */
    char command[64];     /* its beginning */
    struct likeness likeness;
    double start_unix_s; /* NaN if it never started */
};

/* Empty when zeroed. */
struct roster {
    LIST(struct member) members; /* host by host, each in order of rank */
    struct notes notes;
};

/* Reads the files' headers. Fails if none can be read, or if they come from different jobs. */
bool roster_read(struct roster *roster, const char *const *paths, size_t count,
                 struct error *error);
void roster_free(struct roster *roster);

bool on_same_host(const struct member *left, const struct member *right);
