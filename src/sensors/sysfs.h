/* The kernel's files. JOULES_SYSFS_ROOT replaces /sys. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <glob.h>
#include <stddef.h>

/* The paths below the root that match a pattern such as "class/drm/card*", card2 before card10. */
void sysfs_find(const char *pattern, glob_t *paths);
/* The same, below a folder that was found earlier. */
void sysfs_find_below(const char *folder, const char *pattern, glob_t *paths);

/* Whether any path matches. */
bool sysfs_has(const char *pattern);

/* The path of "dri/renderD128" or the like: in the folder `dev` beside the root, else in /dev. */
void sysfs_device_path(const char *name, char *path, size_t size);
/* Likewise the folder `proc` beside the root, else /proc. */
void sysfs_proc_path(char *path, size_t size);

/* Reads at most `size` bytes of folder/file in one call. Returns how many, or -1 with errno set. */
long sysfs_read_bytes(const char *folder, const char *file, void *bytes, size_t size);

/* Reads a text file, less its last newline. False, with errno set, if it is unreadable or empty. */
bool sysfs_read_text(const char *folder, const char *file, char *text, size_t size);

/* Appends all of a file whose size is not known. False, with errno set, on failure. */
bool sysfs_read_all(const char *folder, const char *file, struct text *contents);

struct numbered_entry {
    int number;
    int folder_fd;
    const char *name;
};

/* Visits the entries that a number names, as in /proc. False, with errno set, if it cannot. */
bool sysfs_each_number(const char *folder,
                       void (*visit)(void *self, const struct numbered_entry *entry), void *self);

/* Whether the file holds this text. */
bool sysfs_text_is(const char *folder, const char *file, const char *text);

/* A file that holds one whole number and a newline. NaN, with errno set, for anything else. */
double sysfs_read_number(const char *folder, const char *file);

/* Whether the file is there. The driver is not called. */
bool sysfs_exists(const char *folder, const char *file);

/* Puts the errno of a failed read into words, and returns them. EBADMSG stands for nonsense. */
const char *sysfs_failure(const char *folder, const char *file, struct error *cause);

/* A power file in microwatts. 0 W, and the values that mean "unknown", give NaN and a cause. */
double sysfs_read_power_w(const char *folder, const char *file, struct error *cause);

/* The last part of the path that folder/link leads to. False if it is not a link. */
bool sysfs_link_name(const char *folder, const char *link, char *name, size_t size);
