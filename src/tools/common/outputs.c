#include "tools/common/outputs.h"

#include "base/csv_width.h"
#include "base/scratch.h"
#include "render/html/report.h"
#include "render/json/json.h"
#include "render/markdown/markdown.h"
#include "tools/common/console.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SPOOL_AT_BYTES (1 << 20)

/* What differs between the outputs. */
static const struct {
    const char *option;
    void (*add_header)(struct text *out);
    void (*render)(const struct summary *summary, struct text *out);
} formats[OUTPUT_COUNT] = {
    [OUTPUT_JSON] = {"--json", .render = render_json},
    [OUTPUT_HTML] = {"--html", .render = render_html},
    [OUTPUT_READINGS] = {"--csv", .add_header = reading_rows_header},
    [OUTPUT_TRACE] = {.option = "--trace"},
    [OUTPUT_WINDOWS] = {.option = "--windows-csv"},
    [OUTPUT_MARKDOWN] = {"--markdown", .render = render_markdown},
};

static void take_event(void *self, const struct event *event)
{
    struct outputs *outputs = self;
    struct sink rows = reading_rows_sink(&outputs->readings);
    pthread_mutex_lock(&outputs->pending_lock);
    rows.take(rows.self, event);
    pthread_mutex_unlock(&outputs->pending_lock);
}

static void take_power(void *self, const struct power_interval *interval)
{
    struct outputs *outputs = self;
    pthread_mutex_lock(&outputs->pending_lock);
    chrome_trace_add_power(&outputs->trace.events, interval);
    pthread_mutex_unlock(&outputs->pending_lock);
}

static void take_window(void *self, const struct window_row *row)
{
    struct outputs *outputs = self;
    if (outputs->options->paths[OUTPUT_WINDOWS]) {
        struct row_sink table = window_stream_sink(&outputs->windows);
        table.take(table.self, row);
    }
    if (outputs->options->paths[OUTPUT_TRACE]) {
        pthread_mutex_lock(&outputs->pending_lock);
        chrome_trace_add_window(&outputs->trace.events, row);
        pthread_mutex_unlock(&outputs->pending_lock);
    }
}

static bool widen(void *file, struct text *header, size_t width)
{
    return output_file_widen(file, header, width);
}

static void take_windows(struct outputs *outputs)
{
    struct output *output = &outputs->items[OUTPUT_WINDOWS];
    window_stream_take(&outputs->windows, output_file_can_rewrite(&output->file) ? widen : NULL,
                       &output->file, &output->pending);
}

static bool is_distinct(const struct outputs *outputs, size_t index, struct error *error)
{
    const struct output_file *file = &outputs->items[index].file;
    for (size_t i = 0; i < index; i++) {
        const struct output_file *other = &outputs->items[i].file;
        if (output_file_is(other, &file->identity) || (other->path && other->fd == file->fd))
            return fail(error, "%s and %s would both write to '%s'; give each its own file",
                        formats[i].option, formats[index].option, file->path);
    }
    return true;
}

static bool write_spool(struct outputs *outputs, size_t index)
{
    struct output *output = &outputs->items[index];
    if (lseek(output->spool, 0, SEEK_SET) != 0)
        return false;
    if (index != OUTPUT_WINDOWS)
        return copy_rest(output->spool, output->file.fd);
    window_stream_take_header(&outputs->windows, &output->pending);
    return write_all(&output->pending, output->file.fd) &&
           csv_copy_rows(output->spool, outputs->windows.width, output->file.fd);
}

/* The first time, it throws away what the files held, and writes any rows that were set aside. */
static void begin(struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT && !outputs->begun; i++) {
        struct output *output = &outputs->items[i];
        if (!output->file.write_errno)
            output_file_begin(&output->file);
        if (output->spool >= 0 && !output->file.write_errno && !write_spool(outputs, i))
            output->file.write_errno = errno;
    }
    outputs->begun = true;
}

static void release(struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        text_free(&outputs->items[i].pending);
        if (outputs->items[i].spool >= 0)
            close(outputs->items[i].spool);
    }
    reading_rows_free(&outputs->readings);
    window_stream_free(&outputs->windows);
    trace_output_free(&outputs->trace);
}

void outputs_init(struct outputs *outputs, const struct output_options *options)
{
    *outputs = (struct outputs){
        .options = options,
        .readings.out = &outputs->items[OUTPUT_READINGS].pending,
        .windows.lock = PTHREAD_MUTEX_INITIALIZER,
        .pending_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        outputs->items[i].spool = -1;
        if (options->paths[i] && formats[i].add_header)
            formats[i].add_header(&outputs->items[i].pending);
    }
    if (options->paths[OUTPUT_TRACE])
        trace_output_init(&outputs->trace, &outputs->items[OUTPUT_TRACE].pending,
                          options->joined_path);
}

struct sink outputs_reading_sink(struct outputs *outputs)
{
    return (struct sink){outputs->options->paths[OUTPUT_READINGS] ? take_event : NULL, outputs};
}

struct analysis_options outputs_analysis_options(struct outputs *outputs)
{
    const char *const *paths = outputs->options->paths;
    return (struct analysis_options){
        .rows = {paths[OUTPUT_WINDOWS] || paths[OUTPUT_TRACE] ? take_window : NULL, outputs},
        .power = {paths[OUTPUT_TRACE] ? take_power : NULL, outputs},
        .factors = outputs->options->factors,
        .choices = outputs->options->choices,
        .wants_curves = paths[OUTPUT_HTML] != NULL,
    };
}

bool outputs_open(struct outputs *outputs, int rank, struct error *error)
{
    const char *joined_path = outputs->options->joined_path;
    if (joined_path && !trace_output_join(&outputs->trace, joined_path, error))
        return false;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const char *path = outputs->options->paths[i];
        if (path && (!output_file_open(&outputs->items[i].file, path, rank, error) ||
                     !is_distinct(outputs, i, error)))
            return false;
    }
    return true;
}

void outputs_unlink_if_new(struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        output_file_unlink_if_new(&outputs->items[i].file);
}

bool outputs_check_not_input(const struct outputs *outputs, const struct stat *input,
                             const char *name, struct error *error)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (S_ISREG(input->st_mode) && output_file_is(&outputs->items[i].file, input))
            return fail(error, "%s would overwrite %s; choose another path", formats[i].option,
                        name);
    return true;
}

int outputs_table_fd(const struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (output_file_is_stdout(&outputs->items[i].file))
            return STDERR_FILENO;
    return STDOUT_FILENO;
}

void outputs_spool(struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct output *output = &outputs->items[i];
        struct text *rows = i == OUTPUT_WINDOWS ? &outputs->windows.rows : &output->pending;
        if (rows->length < SPOOL_AT_BYTES)
            continue;
        if (output->spool < 0)
            output->spool = open_scratch_file();
        if (!output->file.write_errno && (output->spool < 0 || !write_all(rows, output->spool))) {
            output->file.write_errno = errno;
            complain("cannot keep rows in a temporary file: %s; set TMPDIR to a folder with room",
                     strerror(errno));
        }
        text_consume(rows, rows->length);
    }
}

void outputs_flush(struct outputs *outputs)
{
    begin(outputs);
    take_windows(outputs);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        pthread_mutex_lock(&outputs->pending_lock);
        struct text rows = outputs->items[i].pending;
        outputs->items[i].pending = (struct text){0};
        pthread_mutex_unlock(&outputs->pending_lock);
        output_file_write_nonblocking(&outputs->items[i].file, &rows);
        text_free(&rows);
    }
}

void outputs_explain(struct outputs *outputs, struct notes *notes)
{
    window_stream_explain(&outputs->windows, notes);
}

bool outputs_finish(struct outputs *outputs, const struct summary *summary)
{
    bool written = true;
    begin(outputs);
    take_windows(outputs);
    window_stream_take_header(&outputs->windows, &outputs->items[OUTPUT_WINDOWS].pending);
    if (outputs->options->paths[OUTPUT_TRACE])
        trace_output_finish(&outputs->trace, &outputs->items[OUTPUT_TRACE].file);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct output *output = &outputs->items[i];
        if (output->file.path && summary && formats[i].render)
            formats[i].render(summary, &output->pending);
        if (!summary || formats[i].render)
            output_file_recreate(&output->file);
        output_file_write(&output->file, &output->pending);
        written &= output_file_close(&output->file);
    }
    release(outputs);
    return written;
}

void outputs_abandon(struct outputs *outputs)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        output_file_abandon(&outputs->items[i].file);
    release(outputs);
}
