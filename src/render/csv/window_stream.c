#include "render/csv/window_stream.h"

#include "base/csv_width.h"

static void add_row(void *self, const struct window_row *row)
{
    struct window_stream *stream = self;
    pthread_mutex_lock(&stream->lock);
    window_rows_add(row, &stream->columns, &stream->rows);
    pthread_mutex_unlock(&stream->lock);
}

struct row_sink window_stream_sink(struct window_stream *stream)
{
    return (struct row_sink){add_row, stream};
}

/* Returns the width that the rows so far need. If the table is narrower, it appends that header. */
static size_t add_wider_header(struct window_stream *stream, struct text *out)
{
    pthread_mutex_lock(&stream->lock);
    size_t width = window_rows_width(&stream->columns);
    if (width > stream->width)
        window_rows_header(&stream->columns, out);
    pthread_mutex_unlock(&stream->lock);
    return width;
}

void window_stream_take_header(struct window_stream *stream, struct text *out)
{
    if (stream->width == 0)
        stream->width = add_wider_header(stream, out);
}

static void widen_table(struct window_stream *stream, table_widener *widen, void *self)
{
    struct text header = {0};
    size_t width = add_wider_header(stream, &header);
    if (width == stream->width || (widen && !header.failed && widen(self, &header, width)))
        stream->width = width;
    else
        stream->is_stuck = true;
    text_free(&header);
}

void window_stream_take(struct window_stream *stream, table_widener *widen, void *self,
                        struct text *out)
{
    pthread_mutex_lock(&stream->lock);
    struct text rows = stream->rows;
    stream->rows = (struct text){0};
    pthread_mutex_unlock(&stream->lock);
    if (stream->width > 0 && !stream->is_stuck)
        widen_table(stream, widen, self);
    if (widen || rows.length > 0)
        window_stream_take_header(stream, out);
    csv_fit_rows(&rows, stream->width, out);
    text_free(&rows);
}

void window_stream_explain(struct window_stream *stream, struct notes *notes)
{
    pthread_mutex_lock(&stream->lock);
    bool overflowed = stream->columns.overflowed;
    pthread_mutex_unlock(&stream->lock);
    if (stream->is_stuck)
        notes_add(notes, NOTE_TOO_MANY_COLUMNS,
                  "Some units or tags have no column in the windows' CSV, because they came after "
                  "its first rows and it could not be rewritten. Name a regular file in a folder "
                  "that you can write to, or get the rows from a recording with `joules report`.");
    else if (overflowed)
        notes_add(notes, NOTE_TOO_MANY_COLUMNS,
                  "The windows' CSV has columns for only the first %d units and tags. Use fewer, "
                  "and put what varies in a tag's value, not in its key.",
                  MAX_COLUMN_KEYS);
}

void window_stream_free(struct window_stream *stream)
{
    text_free(&stream->rows);
}
