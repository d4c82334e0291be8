/* Under sudo, root is for the limits and the sensors alone. All else is the calling user's. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

#define CALLER_VARIABLES 3

/* Zeroed without sudo, and then every call but caller_find() does nothing. */
struct caller {
    bool present;
    uid_t uid;
    gid_t gid, own_gid;
    struct text variables[CALLER_VARIABLES]; /* "HOME=..." and the like; empty where unknown */
};

/* Also takes on the user's supplementary groups, for good. */
bool caller_find(struct caller *caller, struct error *error);
void caller_free(struct caller *caller);

/* Files that are opened between these two are opened as the user. */
bool caller_begin_acting(const struct caller *caller, struct error *error);
void caller_end_acting(const struct caller *caller);

/* For good, or else the process exits. Safe between fork and exec. */
void caller_become(const struct caller *caller);
