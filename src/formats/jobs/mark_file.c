#include "formats/jobs/mark_file.h"

#include "base/clock.h"
#include "base/threads.h"
#include "formats/recording/reader.h"
#include "formats/recording/recorder.h"
#include "formats/recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ANY_TIME_NS (-1)

/* NULL if there is none. */
static struct open_window *find_newest(const struct open_windows *open, const char *name,
                                       int64_t begin_ns)
{
    for (size_t i = open->list.count; i-- > 0;) {
        struct open_window *window = &open->list.items[i];
        if ((begin_ns == ANY_TIME_NS || window->begin_ns == begin_ns) &&
            strcmp(window->name, name) == 0)
            return window;
    }
    return NULL;
}

bool open_windows_take(struct open_windows *open, const struct mark *mark)
{
    if (mark->type == MARK_BEGIN) {
        struct open_window window = {names_intern(&open->names, mark->name), mark->begin_ns};
        return window.name && LIST_APPEND(&open->list, window);
    }
    struct open_window *ended = find_newest(open, mark->name, mark->begin_ns);
    if (ended)
        memmove(ended, ended + 1,
                (size_t)(open->list.items + --open->list.count - ended) * sizeof *ended);
    return true;
}

void open_windows_free(struct open_windows *open)
{
    free(open->list.items);
    names_free(&open->names);
}

static bool find_beginning(const char *path, struct mark *end, struct error *error)
{
    struct open_windows open = {0};
    struct record_reader *reader = record_reader_open(path, error);
    bool has_memory = true;
    while (reader && has_memory && record_reader_next(reader))
        has_memory =
            reader->event.type != EVENT_MARK || open_windows_take(&open, reader->event.mark);
    record_reader_close(reader);
    const struct open_window *window =
        has_memory ? find_newest(&open, end->name, ANY_TIME_NS) : NULL;
    if (window) {
        end->begin_ns = window->begin_ns;
        end->end_ns = later_ns(end->end_ns, end->begin_ns); /* the wall clock may step back */
    }
    open_windows_free(&open);
    return window || fail(error, "no window \"%s\" is open in %s; open it with `joules mark begin`",
                          end->name, path);
}

static bool append(int fd, const char *path, const struct origin *origin, const struct mark *mark,
                   struct error *error)
{
    struct record_writer writer = {.has_no_samples = true};
    if (lseek(fd, 0, SEEK_END) == 0)
        emit_origin(record_writer_sink(&writer), origin);
    emit_mark(record_writer_sink(&writer), mark);
    bool written = write_quietly(&writer.text, fd) ||
                   fail(error, "cannot write %s: %s", path, strerror(errno));
    text_free(&writer.text);
    return written;
}

bool mark_file_append(const char *folder, const struct origin *origin, struct mark mark,
                      struct error *error)
{
    struct origin header = {.restart_count = origin->restart_count,
                            .rank = -1,
                            .only_marks = true,
                            .provenance = origin->provenance};
    snprintf(header.job, sizeof header.job, "marks %d %.140s", header.restart_count,
             header.provenance.job);
    uint64_t folder_tag;
    if (!recorder_prepare_folder(folder, &folder_tag, error))
        return false;
    struct text name = {0};
    add_job_prefix(&name, folder, &header);
    text_add(&name, "marks" RECORDING_SUFFIX);
    const char *path = text_string(&name);
    bool begins = mark.type == MARK_BEGIN;
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | (begins ? O_CREAT : 0), 0666);
    if (fd >= 0)
        flock(fd, LOCK_EX); /* for a script's background jobs. Not every file system has locks */
    else if (begins || errno != ENOENT)
        fail(error, "cannot write %s: %s; %s", path, strerror(errno),
             creation_remedy(errno, "name a folder that you can write to"));
    else
        fail(error, "no window is open in %s; open one with `joules mark begin`", folder);
    bool appended = fd >= 0 && (begins || find_beginning(path, &mark, error)) &&
                    append(fd, path, &header, &mark, error);
    if (fd >= 0)
        close(fd);
    text_free(&name);
    return appended;
}
