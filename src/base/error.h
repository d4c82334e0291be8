/* A failure, in words for the user: the cause, then the remedy. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    char message[640];
};

/* Returns false, so that a failing function can end with `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);

bool fail_out_of_memory(struct error *error);

/* The remedy for a file that could not be created for this errno. `usual` is for a bad path. */
const char *creation_remedy(int cause, const char *usual);
