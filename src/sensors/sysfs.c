#include "sensors/sysfs.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int compare_naturally(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void sysfs_find(const char *pattern, glob_t *paths)
{
    const char *root = getenv("JOULES_SYSFS_ROOT");
    struct text full = {0};
    for (const char *at = root && *root ? root : "/sys"; *at; at++) {
        if (strchr("*?[\\", *at))
            text_add_char(&full, '\\');
        text_add_char(&full, *at);
    }
    text_printf(&full, "/%s", pattern);
    *paths = (glob_t){0};
    if (glob(text_string(&full), GLOB_NOSORT, NULL, paths) == 0)
        qsort(paths->gl_pathv, paths->gl_pathc, sizeof(char *), compare_naturally);
    text_free(&full);
}

long sysfs_read_bytes(const char *folder, const char *file, void *bytes, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    long length = read(fd, bytes, size);
    int cause = errno;
    close(fd);
    errno = cause;
    return length;
}

bool sysfs_read_text(const char *folder, const char *file, char *text, size_t size)
{
    long length = sysfs_read_bytes(folder, file, text, size - 1);
    if (length > 0 && text[length - 1] == '\n')
        length--;
    if (length == 0)
        errno = ENODATA;
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

double sysfs_read_number(const char *folder, const char *file)
{
    char text[32] = "";
    long length = sysfs_read_bytes(folder, file, text, sizeof text - 1);
    if (length < 0)
        return NAN;
    /* The newline shows that the number is whole: "25" must never pass for "250000". */
    const char *cursor = text;
    int64_t value;
    if (scan_integer(&cursor, &value) && strcmp(cursor, "\n") == 0)
        return (double)value;
    errno = length == 0 ? ENODATA : EBADMSG;
    return NAN;
}
