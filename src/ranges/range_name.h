/* A window's name, from whatever a program calls its range. */
#pragma once

#include "model/mark.h"

#include <wchar.h>

/* With room for one more character than fits in a name, so that a cut can fall between two. */
struct range_name {
    char text[MAX_NAME_BYTES + 5];
};

/* "DOMAIN:MESSAGE", or the message alone. Either may be NULL. Returns its text, never empty. */
const char *range_name_make(struct range_name *name, const char *domain, const char *message);
/* As much as fits, in UTF-8 whatever the locale. NULL gives "". Returns its text. */
const char *range_name_from_wide(struct range_name *name, const wchar_t *message);
