/* The rows of joules_options_set_windows_csv(), on their way to the file. */
#include "api/objects.h"

#include "base/appended_file.h"
#include "base/csv_width.h"
#include "render/csv/window_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rows_file {
    struct window_stream stream;
    struct appended_file output;
    atomic_bool begun;
    atomic_int write_errno;
};

static bool widen(void *self, struct text *header, size_t width)
{
    struct appended_file *output = self;
    int fd = csv_widen_file(output->real_path, appended_file_fd(output), header, width);
    if (fd < 0)
        return false;
    descriptor_close(&output->descriptor);
    output->descriptor = descriptor_adopt(fd);
    return true;
}

static void write_and_free(struct rows_file *file, struct text *text)
{
    if (!file->write_errno && !appended_file_write(&file->output, text))
        file->write_errno = errno;
    text_free(text);
}

static void write_rows(void *self)
{
    struct rows_file *file = self;
    if (!file->begun)
        return;
    struct text rows = {0};
    bool can_widen = file->output.real_path && !file->write_errno;
    window_stream_take(&file->stream, can_widen ? widen : NULL, &file->output, &rows);
    write_and_free(file, &rows);
}

struct rows_file *rows_file_open(const char *path, struct error *error)
{
    struct rows_file *file = calloc(1, sizeof *file);
    if (!file) {
        fail_out_of_memory(error);
        return NULL;
    }
    pthread_mutex_init(&file->stream.lock, NULL);
    if (appended_file_open(&file->output, path, 0))
        return file;
    fail(error, "cannot write %s: %s; %s", path, strerror(errno),
         creation_remedy(errno, "name a file in a folder that you can write to"));
    rows_file_close(file);
    return NULL;
}

void rows_file_attach(struct rows_file *file, struct monitor_options *options)
{
    options->analysis.rows = window_stream_sink(&file->stream);
    options->flush = write_rows;
    options->flush_self = file;
}

void rows_file_begin(struct rows_file *file)
{
    int fd = descriptor_fd(&file->output.descriptor);
    if (ftruncate(fd, 0) != 0 && errno != EINVAL) /* a pipe has nothing to cut */
        file->write_errno = errno;
    file->begun = true;
}

void rows_file_explain(struct rows_file *file, struct notes *notes)
{
    if (file->write_errno)
        notes_add(notes, NOTE_OUTPUT_FAILED, "The windows' CSV file is cut short: %s.",
                  appended_file_failure(file->write_errno));
    else
        window_stream_explain(&file->stream, notes);
}

void rows_file_close(struct rows_file *file)
{
    if (!file)
        return;
    struct text header = {0};
    if (file->begun)
        window_stream_take_header(&file->stream, &header);
    write_and_free(file, &header);
    appended_file_close(&file->output);
    window_stream_free(&file->stream);
    pthread_mutex_destroy(&file->stream.lock);
    free(file);
}
