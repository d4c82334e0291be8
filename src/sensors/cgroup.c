#include "sensors/cgroup.h"

#include "base/number.h"
#include "sensors/sysfs.h"

#include <fts.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct walk {
    bool (*visit)(void *self, int pid);
    void *self;
    bool stopped;
};

static bool visit_members(const char *folder, struct walk *walk)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cgroup.procs", folder);
    FILE *list = fopen(path, "re");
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

bool cgroup_each_process(const char *folder, bool (*visit)(void *self, int pid), void *self)
{
    struct walk walk = {visit, self, false};
    if (!visit_members(folder, &walk))
        return false;
    if (walk.stopped)
        return true;
    char *roots[] = {(char *)folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return false;
    for (const FTSENT *entry; !walk.stopped && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL)
            visit_members(entry->fts_path, &walk); /* it may have been removed just now */
    fts_close(tree);
    return true;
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
