/* Finds what a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

/* Start with {.typed = word}. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* How many letters must be added, dropped, changed or swapped with the next. */
size_t edit_distance(const char *a, const char *b);
