/* Power limits, in hwmon's microwatts. The driver rounds one down to whole watts. */
#include "sensors/amd/gpu.h"

#include "sensors/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIMIT_FILE "power1_cap"

static bool read_watts(const char *hwmon, const char *file, double *watts, struct error *cause)
{
    *watts = sysfs_read_number(hwmon, file) / 1e6;
    if (isnan(*watts))
        sysfs_failure(hwmon, file, cause);
    return !isnan(*watts);
}

static bool get_limit(const struct sensor *gpu, struct power_limit *limit, struct error *cause)
{
    const char *hwmon = ((const struct amd_gpu *)gpu->device)->hwmon;
    struct stat folder;
    if (stat(hwmon, &folder) != 0)
        return fail(cause, "the GPU has no hwmon folder");
    limit->tree_tag = (uint64_t)folder.st_dev << 40 ^ folder.st_ino;
    if (!read_watts(hwmon, LIMIT_FILE, &limit->set_w, cause))
        return false;
    limit->enforced_w = limit->set_w;
    return read_watts(hwmon, LIMIT_FILE "_min", &limit->min_w, cause) &&
           read_watts(hwmon, LIMIT_FILE "_max", &limit->max_w, cause);
}

static bool set_limit(const struct sensor *gpu, double limit_w, struct error *cause)
{
    char path[PATH_MAX + sizeof LIMIT_FILE];
    snprintf(path, sizeof path, "%s/" LIMIT_FILE, ((const struct amd_gpu *)gpu->device)->hwmon);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool written = fd >= 0 && dprintf(fd, "%lld\n", llround(limit_w * 1e6)) > 0;
    int number = errno;
    if (fd >= 0)
        close(fd);
    const char *remedy = "";
    if (number == EACCES || number == EPERM)
        remedy = "; that needs root, so use sudo";
    else if (number == EINVAL)
        remedy = "; a virtual function cannot set one";
    return written || fail(cause, "%s cannot be written (%s)%s", path, strerror(number), remedy);
}

static void add_command(const struct sensor *gpu, double limit_w, struct text *out)
{
    text_printf(out, "echo %lld | sudo tee '%s/" LIMIT_FILE "'", llround(limit_w * 1e6),
                ((const struct amd_gpu *)gpu->device)->hwmon);
}

const struct limit_control amd_limits = {get_limit, set_limit, add_command};
