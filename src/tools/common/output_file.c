#include "tools/common/output_file.h"

#include "base/csv_width.h"
#include "tools/common/console.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)
/* A reader that has stalled must not make us grow until the job runs out of memory. */
#define MAX_BACKLOG_BYTES (64 << 20)

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Opening /dev/stdout afresh would write over what the command has printed to a file. */
static int standard_stream_at(const char *path)
{
    if (strcmp(path, "-") == 0)
        return STDOUT_FILENO;
    struct stat named;
    struct stat stream;
    if (stat(path, &named) != 0 || S_ISDIR(named.st_mode) || S_ISCHR(named.st_mode))
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && is_same_file(&named, &stream))
            return fd;
    return -1;
}

static char *path_for_rank(const char *path, int rank)
{
    struct stat status;
    if (rank == NO_RANK || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return strdup(path);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *extension = strrchr(name, '.');
    if (!extension || extension == name)
        extension = name + strlen(name);
    char *ranked;
    int length = asprintf(&ranked, "%.*s.%d%s", (int)(extension - path), path, rank, extension);
    return length < 0 ? NULL : ranked;
}

static const char *remedy_for(int cause)
{
    if (cause == ENOENT)
        return "create its folder first";
    return cause == EISDIR ? "name a file inside it"
                           : creation_remedy(cause, "choose another path");
}

static const char *display_name(const struct output_file *file)
{
    return strcmp(file->path, "-") == 0 ? "standard output" : file->path;
}

static void release(struct output_file *file)
{
    free(file->path);
    text_free(&file->backlog);
    *file = (struct output_file){0};
}

/* Writes whole lines, in pieces that a pipe with any room takes at once. */
static void send_backlog(struct output_file *file)
{
    struct text *backlog = &file->backlog;
    struct pollfd room = {.fd = file->fd, .events = POLLOUT};
    size_t sent = 0;
    while (sent < backlog->length && poll(&room, 1, 0) > 0) {
        const char *piece = backlog->bytes + sent;
        size_t length = backlog->length - sent < PIPE_BUF ? backlog->length - sent : PIPE_BUF;
        const char *line_end = memrchr(piece, '\n', length);
        ssize_t written =
            write(file->fd, piece, line_end ? (size_t)(line_end + 1 - piece) : length);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            file->write_errno = errno;
        if (written <= 0)
            break;
        sent += (size_t)written;
    }
    text_consume(backlog, sent);
}

bool output_file_open(struct output_file *file, const char *path, int rank, struct error *error)
{
    *file = (struct output_file){.fd = standard_stream_at(path)};
    file->is_stream = file->fd >= 0;
    file->path = path_for_rank(path, file->is_stream ? NO_RANK : rank);
    if (!file->path)
        return fail_out_of_memory(error);
    if (!file->is_stream) {
        file->fd = open(file->path, OPEN_FLAGS | O_EXCL, 0666);
        file->created = file->fd >= 0;
        if (file->fd < 0 && errno == EEXIST)
            file->fd = open(file->path, OPEN_FLAGS, 0666);
    } else if ((fcntl(file->fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        file->fd = -1;
        errno = EBADF;
    }
    if (file->fd >= 0 && fstat(file->fd, &file->identity) == 0)
        return true;
    fail(error, "cannot write %s: %s; %s", display_name(file), strerror(errno), remedy_for(errno));
    release(file);
    return false;
}

bool output_file_is(const struct output_file *file, const struct stat *other)
{
    return file->path && !S_ISCHR(other->st_mode) && is_same_file(&file->identity, other);
}

bool output_file_is_stdout(const struct output_file *file)
{
    return file->is_stream && file->fd == STDOUT_FILENO;
}

void output_file_unlink_if_new(struct output_file *file)
{
    file->unlinked = file->created && unlink(file->path) == 0;
}

void output_file_begin(struct output_file *file)
{
    if (file->unlinked)
        output_file_recreate(file);
    if (file->path && !file->is_stream && S_ISREG(file->identity.st_mode) &&
        ftruncate(file->fd, 0) != 0)
        file->write_errno = errno;
}

void output_file_recreate(struct output_file *file)
{
    struct stat now;
    if (!file->path || file->is_stream ||
        (stat(file->path, &now) == 0 && is_same_file(&now, &file->identity)))
        return;
    int fd = open(file->path, OPEN_FLAGS | O_EXCL, 0666);
    if (fd >= 0) {
        close(file->fd);
        file->fd = fd;
    }
}

void output_file_write(struct output_file *file, struct text *text)
{
    if (file->path && !file->write_errno &&
        !(write_all(&file->backlog, file->fd) && write_all(text, file->fd)))
        file->write_errno = errno;
    text_consume(text, text->length);
}

void output_file_write_nonblocking(struct output_file *file, struct text *text)
{
    if (!file->path || file->write_errno || S_ISREG(file->identity.st_mode)) {
        output_file_write(file, text);
        return;
    }
    text_add_bytes(&file->backlog, text->bytes, text->length);
    text_consume(text, text->length);
    send_backlog(file);
    if (text->failed || file->backlog.failed || file->backlog.length > MAX_BACKLOG_BYTES)
        file->write_errno = ENOBUFS;
}

bool output_file_can_rewrite(const struct output_file *file)
{
    return file->path && !file->is_stream && S_ISREG(file->identity.st_mode) && !file->write_errno;
}

bool output_file_widen(struct output_file *file, struct text *header, size_t width)
{
    char real_path[PATH_MAX];
    int fd =
        realpath(file->path, real_path) ? csv_widen_file(real_path, file->fd, header, width) : -1;
    if (fd < 0)
        return false;
    close(file->fd);
    file->fd = fd;
    fstat(fd, &file->identity);
    return true;
}

bool output_file_close(struct output_file *file)
{
    if (!file->path)
        return true;
    struct stat now;
    int cause = file->write_errno;
    bool removed = !file->is_stream && S_ISREG(file->identity.st_mode) &&
                   file->identity.st_nlink > 0 && fstat(file->fd, &now) == 0 && now.st_nlink == 0;
    /* NFS tells of a full disk only on closing. */
    if (!file->is_stream && close(file->fd) != 0 && !cause)
        cause = errno;
    if (cause)
        complain("could not write all of %s: %s", display_name(file), strerror(cause));
    else if (removed)
        complain("%s was removed while it was being written; choose another path", file->path);
    release(file);
    return !cause && !removed;
}

bool output_file_replace(struct output_file *file, struct text *text)
{
    output_file_recreate(file);
    output_file_begin(file);
    output_file_write(file, text);
    text_free(text);
    return output_file_close(file);
}

void output_file_abandon(struct output_file *file)
{
    if (file->path && !file->is_stream)
        close(file->fd);
    if (file->path && file->created && !file->unlinked)
        unlink(file->path);
    release(file);
}
