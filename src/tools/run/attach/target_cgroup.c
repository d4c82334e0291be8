#include "tools/run/attach/target_cgroup.h"

#include "base/text.h"
#include "sensors/cgroup.h"
#include "sensors/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a folder turned out to be, from worst to best. */
enum finding {
    ABSENT,
    NO_CGROUP,
    UNREADABLE,
    EMPTY,
    POPULATED,
    POPULATED_AND_TIMED
};

struct candidate {
    enum finding finding;
    char folder[PATH_MAX];
};

static bool look_for_another(void *self, int pid)
{
    bool *found = self;
    *found = pid != getpid();
    return !*found;
}

static enum finding examine(const char *folder)
{
    bool populated = false;
    if (cgroup_each_process(folder, look_for_another, &populated))
        return populated ? POPULATED : EMPTY;
    if (errno != ENOENT && errno != ENODEV && errno != ENOTDIR)
        return UNREADABLE;
    return access(folder, F_OK) == 0 ? NO_CGROUP : ABSENT;
}

static void consider(const char *hierarchy, const char *path, struct candidate *best)
{
    struct candidate next;
    snprintf(next.folder, sizeof next.folder, "%s%s%s", hierarchy,
             *hierarchy && *path != '/' ? "/" : "", path);
    next.finding = examine(next.folder);
    if (next.finding == POPULATED && !isnan(cgroup_cpu_time_s(next.folder)))
        next.finding = POPULATED_AND_TIMED;
    if (next.finding > best->finding)
        *best = next;
}

/*
 * Takes "ID:CONTROLLERS:" off the front of a path, and gives the pattern for the version 1 folder
 * that is mounted for them. Version 2 has no controllers there, and is "unified" beside version 1.
 */
static const char *take_hierarchy(const char *path, char *pattern, size_t size)
{
    const char *names = path + strspn(path, "0123456789");
    const char *end = names > path && *names == ':' ? strchr(++names, ':') : NULL;
    if (!end) {
        copy_string(pattern, size, "fs/cgroup/*");
        return path;
    }
    if (strncmp(names, "name=", strlen("name=")) == 0)
        names += strlen("name=");
    snprintf(pattern, size, "fs/cgroup/%.*s%s", (int)(end - names), names,
             end == names ? "unified" : "");
    return end + 1;
}

static void consider_hierarchies(const char *path, struct candidate *best)
{
    char pattern[128];
    path = take_hierarchy(path, pattern, sizeof pattern);
    glob_t hierarchies;
    sysfs_find(sysfs_has("fs/cgroup/cgroup.procs") ? "fs/cgroup" : pattern, &hierarchies);
    for (size_t i = 0; *path && i < hierarchies.gl_pathc; i++)
        consider(hierarchies.gl_pathv[i], path, best);
    globfree(&hierarchies);
}

char *target_cgroup_find(const char *path, struct error *error)
{
    struct candidate best = {.finding = ABSENT};
    if (*path)
        consider("", path, &best);
    if (best.finding < EMPTY)
        consider_hierarchies(path, &best);
    char *folder = best.finding >= POPULATED ? realpath(best.folder, NULL) : NULL;
    if (folder)
        return folder;
    if (best.finding == EMPTY)
        fail(error, "the cgroup %s has no process to measure; start the job first", best.folder);
    else if (best.finding == UNREADABLE)
        fail(error, "cannot read %s/cgroup.procs; run as the job's user or as root", best.folder);
    else if (best.finding == NO_CGROUP)
        fail(error,
             "%s is not a cgroup, as it has no cgroup.procs; /proc/PID/cgroup names the cgroup of "
             "a process",
             best.folder);
    else
        fail(error, "there is no cgroup \"%s\"; /proc/PID/cgroup names the cgroup of a process",
             path);
    return NULL;
}

bool target_cgroup_has_ended(const char *folder)
{
    enum finding finding = examine(folder);
    return finding != POPULATED && finding != UNREADABLE;
}
