#include "sensors/cgroup.h"

#include "base/number.h"
#include "sensors/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct walk {
    bool (*visit)(void *self, int pid);
    void *self;
    bool stopped;
    char path[PATH_MAX]; /* of the folder that it is in */
};

static bool descend(struct walk *walk, size_t length, const char *name)
{
    size_t room = sizeof walk->path - length;
    if ((size_t)snprintf(walk->path + length, room, "%s%s", length ? "/" : "", name) < room)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static bool visit_members(struct walk *walk, size_t length)
{
    FILE *list = descend(walk, length, "cgroup.procs") ? fopen(walk->path, "re") : NULL;
    walk->path[length] = '\0';
    if (!list)
        return false;
    for (char line[32]; !walk->stopped && fgets(line, sizeof line, list);) {
        const char *cursor = line;
        int64_t pid;
        if (scan_integer(&cursor, &pid) && pid >= 0 && pid <= INT_MAX)
            walk->stopped = !walk->visit(walk->self, (int)pid);
    }
    fclose(list);
    return true;
}

static bool visit_tree(struct walk *walk)
{
    size_t length = strlen(walk->path);
    if (!visit_members(walk, length))
        return false;
    DIR *listing = walk->stopped ? NULL : opendir(walk->path);
    if (!listing)
        return true;
    for (const struct dirent *entry; !walk->stopped && (entry = readdir(listing));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
            strcmp(entry->d_name, "..") != 0 && descend(walk, length, entry->d_name))
            visit_tree(walk); /* it may have been removed just now */
    closedir(listing);
    return true;
}

bool cgroup_each_process(const char *folder, bool (*visit)(void *self, int pid), void *self)
{
    struct walk walk = {.visit = visit, .self = self};
    return descend(&walk, 0, folder) && visit_tree(&walk);
}

double cgroup_cpu_time_s(const char *folder)
{
    static const char key[] = "\nusage_usec ";
    char text[1024] = "\n";
    /* Version 1 has a cpu.stat too, without this line. */
    const char *cursor =
        sysfs_read_text(folder, "cpu.stat", text + 1, sizeof text - 1) ? strstr(text, key) : NULL;
    if (!cursor)
        return sysfs_read_number(folder, "cpuacct.usage") / 1e9;
    cursor += strlen(key);
    int64_t used_us;
    return scan_integer(&cursor, &used_us) ? (double)used_us / 1e6 : NAN;
}
