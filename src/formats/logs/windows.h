/* Windows from a CSV file of name,start,end, with any work and tags, laid over any stream. */
#pragma once

#include "formats/logs/import.h"
#include "model/notes.h"

struct window_file;

/* Of the options, it uses the date order, decimal mark and encoding. NULL on failure. */
struct window_file *window_file_read(int fd, const char *name, const struct import_options *options,
                                     struct error *error);
void window_file_free(struct window_file *file);

/* Passes any number of hosts' streams on to `next`, with a mark at each edge of a window. */
struct sink window_file_sink(struct window_file *file, struct sink next);

/* After the last stream: says which windows the readings did not cover. */
void window_file_add_notes(const struct window_file *file, struct notes *notes);
