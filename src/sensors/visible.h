/* Lists such as CUDA_VISIBLE_DEVICES: indices or the starts of UUIDs, with commas between. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NO_DEVICE (-1)

struct visible_entry {
    char text[128]; /* without the blanks around it */
};

/* Takes the entry at *cursor and moves past it. False at the end of the list. */
bool visible_next(const char **cursor, struct visible_entry *entry);

/* The number that an entry starts with, or NO_DEVICE. Like CUDA, it reads "1gpu" as 1. */
int visible_index(const char *entry);

/* The only one of `uuids` that starts with `prefix`, in either case, or NO_DEVICE. */
int visible_uuid(const char *prefix, const char *const *uuids, size_t count);

/*
 * Applies a list to `count` devices, whose UUID is "" where unknown. Fills `chosen`, which has room
 * for `count`, with positions in `uuids`, and returns how many. A NULL list chooses all. An entry
 * that names no device ends the list. A repeat does too if `ends_at_repeat`, or else counts once.
 */
size_t visible_select(const char *list, bool ends_at_repeat, const char *const *uuids, size_t count,
                      size_t *chosen);
