/* A set of strings, each with a dense index and an address that never moves. */
#pragma once

#include "base/array.h"

#include <stdint.h>

/* Empty when zeroed. */
struct names {
    LIST(char *) strings;
    uint32_t *buckets; /* index + 1, or 0 where free */
    size_t bucket_count;
};

void names_free(struct names *names);
/* The string's index, or -1. */
int names_find(const struct names *names, const char *string);
/* The same, adding a copy of a new string. -1 when memory runs out. */
int names_add(struct names *names, const char *string);
/* The set's own copy of the string, or NULL when memory runs out. */
const char *names_intern(struct names *names, const char *string);

uint64_t hash_string(const char *string);
