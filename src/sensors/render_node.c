#include "sensors/render_node.h"

#include "sensors/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* 0 or an errno. A device cgroup answers this as it would open(), which wakes the GPU. */
static int refusal_of(const char *path)
{
    return faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static bool may_open_any(const char *folder)
{
    bool any = false;
    glob_t nodes;
    sysfs_find_below(folder, "renderD*", &nodes);
    for (size_t i = 0; i < nodes.gl_pathc && !any; i++)
        any = refusal_of(nodes.gl_pathv[i]) == 0;
    globfree(&nodes);
    return any;
}

bool render_node_is_withheld(long minor)
{
    char folder[PATH_MAX];
    char path[PATH_MAX + 32];
    sysfs_device_path("dri", folder, sizeof folder);
    if (minor <= 0 || access(folder, F_OK) != 0)
        return false;
    snprintf(path, sizeof path, "%s/renderD%ld", folder, minor);
    int refusal = refusal_of(path);
    return refusal == EACCES ? may_open_any(folder) : refusal != 0;
}
