/*
 * Windows' rows on their way to one rectangular table, although a new unit or tag may need columns
 * at any time. A regular file is widened then. A pipe keeps the columns of its first rows.
 */
#pragma once

#include "render/csv/window_rows.h"

#include <pthread.h>
#include <stdatomic.h>

/* Zeroed but for its lock at first. Any thread may add rows, and one at a time may take them. */
struct window_stream {
    pthread_mutex_t lock; /* of the next two, and never held during I/O */
    struct window_columns columns;
    struct text rows;     /* each as wide as the columns were when it came */
    size_t width;         /* of the table, or 0 before its header */
    atomic_bool is_stuck; /* at that width, although more columns have come */
};

/* Gives what has been written a new header, and pads its rows to `width`. False if it cannot. */
typedef bool table_widener(void *self, struct text *header, size_t width);

struct row_sink window_stream_sink(struct window_stream *stream);
/* Appends what is to be written next. With a NULL `widen`, the header waits for the first rows. */
void window_stream_take(struct window_stream *stream, table_widener *widen, void *self,
                        struct text *out);
/* Appends the header, unless it has gone out. */
void window_stream_take_header(struct window_stream *stream, struct text *out);
/* Adds a note if a unit or a tag has no column. */
void window_stream_explain(struct window_stream *stream, struct notes *notes);
void window_stream_free(struct window_stream *stream);
