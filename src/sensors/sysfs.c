#include "sensors/sysfs.h"

#include "base/descriptor.h"
#include "base/number.h"
#include "sensors/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int compare_naturally(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static const char *root_folder(void)
{
    const char *root = getenv("JOULES_SYSFS_ROOT");
    return root && *root ? root : "/sys";
}

void sysfs_find(const char *pattern, glob_t *paths)
{
    sysfs_find_below(root_folder(), pattern, paths);
}

void sysfs_find_below(const char *folder, const char *pattern, glob_t *paths)
{
    struct text full = {0};
    for (const char *at = folder; *at; at++) {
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

bool sysfs_has(const char *pattern)
{
    glob_t paths;
    sysfs_find(pattern, &paths);
    bool found = paths.gl_pathc > 0;
    globfree(&paths);
    return found;
}

void sysfs_device_path(const char *name, char *path, size_t size)
{
    if (sysfs_exists(root_folder(), "../dev"))
        snprintf(path, size, "%s/../dev/%s", root_folder(), name);
    else
        snprintf(path, size, "/dev/%s", name);
}

void sysfs_proc_path(char *path, size_t size)
{
    if (strcmp(root_folder(), "/sys") != 0 && sysfs_exists(root_folder(), "../proc"))
        snprintf(path, size, "%s/../proc", root_folder());
    else
        copy_string(path, size, "/proc");
}

long sysfs_read_bytes(const char *folder, const char *file, void *bytes, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    struct descriptor opened = descriptor_adopt(open(path, O_RDONLY | O_CLOEXEC));
    long length = opened.is_open ? read(opened.fd, bytes, size) : -1;
    descriptor_close(&opened);
    return length;
}

/* Here and below, no FILE or DIR: it would close a number that the program had taken meanwhile. */
bool sysfs_read_all(const char *folder, const char *file, struct text *contents)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    struct descriptor opened = descriptor_adopt(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = -1;
    for (char bytes[4096];
         opened.is_open && (length = read(descriptor_fd(&opened), bytes, sizeof bytes)) > 0;)
        text_add_bytes(contents, bytes, (size_t)length);
    descriptor_close(&opened);
    if (contents->failed)
        errno = ENOMEM;
    return length == 0 && !contents->failed;
}

bool sysfs_each_number(const char *folder,
                       void (*visit)(void *self, const struct numbered_entry *entry), void *self)
{
    struct descriptor opened = descriptor_adopt(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct dirent64 entries[16];
    long length = -1;
    while (opened.is_open && (length = syscall(SYS_getdents64, descriptor_fd(&opened), entries,
                                               sizeof entries)) > 0) {
        for (long at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            int64_t number;
            if (parse_integer(entry->d_name, &number) && number >= 0 && number <= INT_MAX)
                visit(self, &(struct numbered_entry){(int)number, opened.fd, entry->d_name});
            at += entry->d_reclen;
        }
    }
    descriptor_close(&opened);
    return length == 0;
}

bool sysfs_read_text(const char *folder, const char *file, char *text, size_t size)
{
    long length = sysfs_read_bytes(folder, file, text, size - 1);
    if (length > 0) /* a copy of a sysfs file may be padded to a page */
        length = (long)strnlen(text, (size_t)length);
    if (length > 0 && text[length - 1] == '\n')
        length--;
    if (length == 0)
        errno = ENODATA;
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool sysfs_text_is(const char *folder, const char *file, const char *text)
{
    char held[64];
    return sysfs_read_text(folder, file, held, sizeof held) && strcmp(held, text) == 0;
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

bool sysfs_exists(const char *folder, const char *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return access(path, F_OK) == 0;
}

const char *sysfs_failure(const char *folder, const char *file, struct error *cause)
{
    if (errno == ENODATA)
        fail(cause, "%s/%s is empty", folder, file);
    else if (errno == EBADMSG)
        fail(cause, "%s/%s is garbled or cut short", folder, file);
    else if (errno == ENOENT)
        fail(cause, "%s/%s is missing", folder, file);
    else
        fail(cause, "%s/%s cannot be read (%s)", folder, file, strerror(errno));
    return cause->message;
}

double sysfs_read_power_w(const char *folder, const char *file, struct error *cause)
{
    double power_w = sysfs_read_number(folder, file) / 1e6;
    if (power_w > 0 && !means_unknown(power_w))
        return power_w;
    if (isnan(power_w))
        sysfs_failure(folder, file, cause);
    else
        fail(cause, "%s/%s reads %.0f W%s", folder, file, power_w,
             power_w > 0 ? ", which means unknown" : "");
    return NAN;
}

bool sysfs_link_name(const char *folder, const char *link, char *name, size_t size)
{
    char path[PATH_MAX];
    char target[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, link);
    ssize_t length = readlink(path, target, sizeof target - 1);
    if (length <= 0)
        return false;
    target[length] = '\0';
    copy_string(name, size, basename(target));
    return true;
}
