#include "formats/read.h"

#include "base/text.h"
#include "formats/jobs/replay.h"
#include "formats/logs/windows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One pass over a log, or over all the recordings. */
struct read_pass {
    struct sink next;
    struct read_progress progress;
    const char *unnamed_host; /* if set, the name for a host that has none */
    int fd;
    size_t host_count;
};

static void take_event(void *self, const struct event *event)
{
    struct read_pass *pass = self;
    if (event->type == EVENT_ORIGIN) {
        struct origin origin = *event->origin;
        if (pass->unnamed_host && !*origin.host)
            COPY_STRING(origin.host, pass->unnamed_host);
        pass->host_count++;
        emit_origin(pass->next, &origin);
        return;
    }
    emit_event(pass->next, event);
    if (event->type == EVENT_SAMPLE && pass->progress.tick)
        pass->progress.tick(pass->progress.self, pass->fd);
}

static bool read_log(struct input *log, const struct import_options *options, struct read_pass pass,
                     struct error *error)
{
    pass.fd = input_open(log, error);
    if (pass.fd < 0)
        return false;
    bool imported =
        import_log(pass.fd, log->path, options, (struct sink){take_event, &pass}, error);
    imported &= input_close(log, pass.fd, error);
    log->host_count = pass.host_count;
    return imported;
}

/* A folder may hold scripts and results beside its log. Leaves those out, with a note on each. */
static bool drop_other_files(struct inputs *inputs, const struct import_options *options,
                             struct read_progress progress, struct notes *notes,
                             struct error *error)
{
    size_t count = inputs->logs.count;
    size_t kept = 0;
    struct error cause = {0};
    for (size_t i = 0; i < count; i++) {
        struct input *input = &inputs->logs.items[i];
        if (count == 1 || !input->in_folder ||
            read_log(input, options, (struct read_pass){.progress = progress}, &cause)) {
            inputs->logs.items[kept++] = *input;
        } else {
            notes_add(notes, NOTE_FILE_LEFT_OUT, "A file was left out: %s", cause.message);
            input_free(input);
        }
    }
    inputs->logs.count = kept;
    return kept > 0 || fail(error, "found no recording and no log that can be read%s%s",
                            count > 0 ? "; for example, " : "", cause.message);
}

/* A folder with one log of text stands for that log, whatever HDF5 files lie beside it. */
static void drop_hdf5_beside_text(struct inputs *inputs, struct notes *notes)
{
    struct input *logs = inputs->logs.items;
    size_t other_count = 0;
    size_t other = 0;
    for (size_t i = 0; i < inputs->logs.count; i++) {
        if (!logs[i].is_hdf5 || !logs[i].in_folder) {
            other_count++;
            other = i;
        }
    }
    for (size_t i = 0; other_count == 1 && i < inputs->logs.count; i++) {
        if (i == other)
            continue;
        notes_add(notes, NOTE_FILE_LEFT_OUT,
                  "%s was left out. Report on it alone, or add it with --add-logs.", logs[i].path);
        input_free(&logs[i]);
    }
    if (other_count == 1) {
        logs[0] = logs[other];
        inputs->logs.count = 1;
    }
}

static bool read_logs(struct inputs *inputs, const struct read_options *options,
                      struct read_pass pass, struct notes *notes, struct error *error)
{
    if (describes_recordings(&options->replay))
        return fail(error,
                    "--sum, --by, --last and --all-hosts are for recordings. To add up other "
                    "tools' logs, use --add-logs");
    if (!drop_other_files(inputs, &options->import, pass.progress, notes, error))
        return false;
    if (!options->add_logs)
        drop_hdf5_beside_text(inputs, notes);
    struct input *logs = inputs->logs.items;
    size_t count = inputs->logs.count;
    if (count > 1 && !options->add_logs)
        return fail(error,
                    "%s and %s are separate logs, which may show the same devices. Report one at a "
                    "time, or give --add-logs if each comes from another host",
                    logs[0].path, logs[1].path);
    if (count > 1)
        notes_add(notes, NOTE_LOGS_ADDED,
                  "%zu logs were added up as different hosts that ran side by side. The time is "
                  "the longest log's, so the mean power is too high if they ran in turn.",
                  count);
    emit_notes(pass.next, NO_CHANNEL, notes);
    notes_free(notes);
    for (size_t i = 0; i < count; i++) {
        pass.unnamed_host = count > 1 ? logs[i].path : NULL;
        if (!read_log(&logs[i], &options->import, pass, error))
            return false;
    }
    return true;
}

static bool read_recordings(const struct inputs *inputs, const struct read_options *options,
                            struct read_pass pass, struct error *error)
{
    if (describes_a_log(&options->import))
        return fail(error, "--columns, --log-step, --log-gpus and --sensor-timing are for other "
                           "tools' logs, not for recordings");
    const char **paths = recording_paths(inputs);
    if (!paths)
        return fail_out_of_memory(error);
    bool replayed = replay_runs(paths, inputs->recordings.count, &options->replay,
                                (struct sink){take_event, &pass}, error);
    free(paths);
    return replayed;
}

static struct window_file *read_windows(const struct read_options *options, struct error *error)
{
    const char *path = options->windows_path;
    int fd = open_for_reading(path);
    if (fd < 0) {
        fail(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct window_file *windows = window_file_read(fd, path, &options->import, error);
    close(fd);
    return windows;
}

bool read_inputs(struct inputs *inputs, const struct read_options *options, struct sink sink,
                 struct read_progress progress, struct error *error)
{
    struct window_file *windows = options->windows_path ? read_windows(options, error) : NULL;
    if (options->windows_path && !windows)
        return false;
    struct read_pass pass = {windows ? window_file_sink(windows, sink) : sink, progress, .fd = -1};
    struct notes notes = {0};
    bool is_read = inputs->recordings.count > 0 ? read_recordings(inputs, options, pass, error)
                                                : read_logs(inputs, options, pass, &notes, error);
    if (is_read && windows)
        window_file_add_notes(windows, &notes);
    emit_notes(sink, NO_CHANNEL, &notes);
    notes_free(&notes);
    window_file_free(windows);
    return is_read;
}
