#include "base/csv_width.h"

#include "base/descriptor.h"
#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES 16384

static void fit_row(const char *row, const char *end, size_t width, struct text *out)
{
    size_t cells = 1;
    bool quoted = false;
    const char *at = row;
    for (; at < end; at++) {
        quoted ^= *at == '"';
        if (*at == ',' && !quoted && ++cells > width)
            break;
    }
    text_add_bytes(out, row, (size_t)(at - row));
    for (; cells < width; cells++)
        text_add_char(out, ',');
    text_add_char(out, '\n');
}

void csv_fit_rows(struct text *rows, size_t width, struct text *out)
{
    const char *first = text_string(rows);
    const char *row = first;
    for (const char *end; (end = strchr(row, '\n')); row = end + 1)
        fit_row(row, end, width, out);
    out->failed |= rows->failed;
    text_consume(rows, (size_t)(row - first));
}

bool csv_copy_rows(int from, size_t width, int to)
{
    char block[BLOCK_BYTES];
    struct text rows = {0};
    struct text fitted = {0};
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(from, block, sizeof block))) > 0) {
        text_add_bytes(&rows, block, (size_t)length);
        csv_fit_rows(&rows, width, &fitted);
        if (!write_quietly(&fitted, to) && (errno != EAGAIN || !write_all(&fitted, to)))
            break;
    }
    int cause = errno;
    text_free(&rows);
    text_free(&fitted);
    errno = cause;
    return length == 0;
}

/* Leaves the descriptor at the second line, and returns that offset, or -1. */
static off_t skip_header(int fd)
{
    char block[BLOCK_BYTES];
    for (ssize_t length; (length = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0;) {
        const char *end = memchr(block, '\n', (size_t)length);
        if (end)
            return lseek(fd, end + 1 - (block + length), SEEK_CUR);
    }
    return -1;
}

/* With no row to lose, it stays the same file, which `tail -f` goes on following. */
static int replace_header(int fd, struct text *header)
{
    struct descriptor copy = descriptor_adopt(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (copy.is_open && ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0 &&
        write_quietly(header, fd))
        return copy.fd;
    descriptor_close(&copy);
    return -1;
}

static int replace_file(const char *path, const struct stat *old, int rows_fd, struct text *header,
                        size_t width)
{
    char new_path[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(new_path, sizeof new_path, "%s.XXXXXX", path);
    struct descriptor made = descriptor_adopt(mkostemp(new_path, O_APPEND | O_CLOEXEC));
    if (!made.is_open)
        return -1;
    /* Neither is worth the columns: some file systems have no owners or modes. */
    (void)!fchown(made.fd, old->st_uid, old->st_gid);
    fchmod(made.fd, old->st_mode & ACCESSPERMS);
    if (write_quietly(header, made.fd) && csv_copy_rows(rows_fd, width, made.fd) &&
        fsync(made.fd) == 0 && rename(new_path, path) == 0)
        return made.fd;
    unlink(new_path);
    descriptor_close(&made);
    return -1;
}

int csv_widen_file(const char *real_path, int fd, struct text *header, size_t width)
{
    /* A pipe that has taken its name must not block. */
    struct descriptor reader = descriptor_adopt(open(real_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    struct stat old;
    bool is_ours = reader.is_open && fstat(fd, &old) == 0 && old.st_dev == reader.device &&
                   old.st_ino == reader.inode;
    off_t header_bytes = is_ours ? skip_header(reader.fd) : -1;
    int widened = -1;
    if (header_bytes > 0 && header_bytes == old.st_size)
        widened = replace_header(fd, header);
    else if (header_bytes > 0 && old.st_nlink == 1) /* another link would keep the old rows only */
        widened = replace_file(real_path, &old, reader.fd, header, width);
    descriptor_close(&reader);
    return widened;
}
