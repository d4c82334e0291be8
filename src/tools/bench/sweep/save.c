/* Writes a sweep's folder as its runs end. */
#include "tools/bench/sweep/saved.h"

#include "formats/recording/recorder.h"
#include "formats/recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NEW_FILE (O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC)

static bool cannot_write(const struct sweep_folder *folder, const char *name, struct error *error)
{
    return fail(error, "cannot write %s/%s: %s", folder->path, name, strerror(errno));
}

/* Frees the lines. */
static bool add_to_index(const struct sweep_folder *folder, struct text *lines, struct error *error)
{
    bool written = text_write(lines, folder->index_fd) || cannot_write(folder, SWEEP_INDEX, error);
    text_free(lines);
    return written;
}

static bool add_recording(const struct sweep_folder *folder, const char *name,
                          struct text *recording, struct error *error)
{
    int fd = openat(folder->fd, name, NEW_FILE | O_TRUNC, 0666);
    bool written = (fd >= 0 && text_write(recording, fd)) || cannot_write(folder, name, error);
    /* NFS tells of a full disk only on closing. */
    if (fd >= 0 && close(fd) != 0 && written)
        return cannot_write(folder, name, error);
    return written;
}

static bool add_plan(const struct sweep_folder *folder, const struct sweep *sweep,
                     struct error *error)
{
    struct text lines = {0};
    text_printf(&lines, SWEEP_INDEX_MAGIC "\nplan %d %.10g ", sweep->plan.rounds,
                sweep->criteria.max_slowdown_percent);
    for (size_t i = 0; i < sweep->plan.limits.count; i++)
        text_printf(&lines, "%s%.10g", i > 0 ? "," : "", sweep->plan.limits.watts[i]);
    text_add(&lines, sweep->plan.limits.count > 0 ? "" : "-");
    if (sweep->criteria.window)
        record_add_word(&lines, sweep->criteria.window);
    text_add_char(&lines, '\n');
    return add_to_index(folder, &lines, error);
}

bool sweep_folder_create(struct sweep_folder *folder, const char *path, const struct sweep *sweep,
                         struct error *error)
{
    uint64_t tag;
    if (!recorder_prepare_folder(path, &tag, error))
        return false;
    *folder = (struct sweep_folder){path, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), -1};
    if (folder->fd >= 0)
        folder->index_fd = openat(folder->fd, SWEEP_INDEX, NEW_FILE | O_EXCL | O_APPEND, 0666);
    if (folder->index_fd < 0 && errno == EEXIST)
        fail(error, "%s holds a sweep already; name another folder, or remove that one", path);
    else if (folder->index_fd < 0)
        cannot_write(folder, SWEEP_INDEX, error);
    else if (add_plan(folder, sweep, error))
        return true;
    sweep_folder_close(folder, folder->index_fd < 0);
    return false;
}

bool sweep_folder_add_idle(struct sweep_folder *folder, struct text *recording, struct error *error)
{
    if (!folder->path)
        return true;
    if (!add_recording(folder, IDLE_RECORDING, recording, error))
        return false;
    struct text line = {0};
    text_add(&line, "idle\n");
    return add_to_index(folder, &line, error);
}

bool sweep_folder_add_run(struct sweep_folder *folder, const struct sweep_run *run,
                          struct text *recording, struct error *error)
{
    if (!folder->path)
        return true;
    char name[48];
    snprintf(name, sizeof name, RUN_RECORDING, run->number);
    if (!add_recording(folder, name, recording, error))
        return false;
    struct text line = {0};
    text_printf(&line, "run %zu %zu %s\n", run->number, run->point, run_status_name(run->status));
    return add_to_index(folder, &line, error);
}

void sweep_folder_close(struct sweep_folder *folder, bool keep)
{
    if (!folder->path)
        return;
    if (!keep)
        unlinkat(folder->fd, SWEEP_INDEX, 0);
    if (folder->index_fd >= 0)
        close(folder->index_fd);
    if (folder->fd >= 0)
        close(folder->fd);
    *folder = (struct sweep_folder){0};
}
