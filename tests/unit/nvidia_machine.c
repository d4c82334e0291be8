#include "unit/nvidia_machine.h"

#include "unit/check.h"

#include "fakes/nvml/machine.h"
#include "sensors/nvidia/nvidia.h"
#include "sensors/sysfs.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void do_nothing(struct discovery *found)
{
    (void)found;
}

static void close_last_machine(void)
{
    static const struct source no_source = {.open = do_nothing, .close = do_nothing};
    tree_open(&no_source);
}

struct discovery *open_nvidia_build(const char *build, const char *config)
{
    close_last_machine();
    tree_write("nvml", "config", "%s", config);
    tree_write_bytes("nvml", "state", "", 0);
    setenv("FAKE_NVML_DIR", tree_path("nvml", "."), 1);

    /* The loader gives the source whichever library of that name is loaded already. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, TESTS_BINARY_DIR "/fakes/nvml/%s/" NV_LIBRARY, build);
    void *library = dlopen(path, RTLD_LAZY);
    assert_non_null(library);
    struct discovery *found = tree_open(&nvidia_source);
    dlclose(library);
    return found;
}

struct discovery *open_nvidia_machine(const char *config)
{
    return open_nvidia_build(".", config);
}

int64_t count_nvml_calls(const char *function)
{
    static struct shared shared;
    assert_int_equal(sysfs_read_bytes(getenv("FAKE_NVML_DIR"), "state", &shared, sizeof shared),
                     sizeof shared);
    int64_t count = 0;
    for (size_t row = 0; row < MAX_FUNCTIONS; row++)
        for (size_t i = 0; i <= MAX_GPUS && strcmp(shared.calls[row].function, function) == 0; i++)
            count += shared.calls[row].counts[i];
    return count;
}
