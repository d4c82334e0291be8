#include "tools/run/attach.h"

static bool parse_pid(const char *value, void *field, struct error *expected)
{
    return parse_whole_in_range(value, 1, INT32_MAX, field, expected);
}

const struct option_spec attach_options[] = {
    {"pid", "PID",
     "In place of a command, measure this process and its descendants, until it ends or joules "
     "gets SIGINT or SIGTERM.",
     .offset = offsetof(struct attachment, pid), .parse = parse_pid},
    {"cgroup", "PATH",
     "The same for the processes of a cgroup, such as a container or a Slurm job.",
     .offset = offsetof(struct attachment, cgroup)},
    {0},
};

bool attach_prepare(struct attachment *attachment, struct monitor_options *options,
                    struct error *error)
{
    (void)attachment, (void)options;
    return fail(error, "--pid and --cgroup are not built yet");
}

void attach_wait(struct attachment *attachment, struct monitor *monitor)
{
    (void)attachment, (void)monitor;
}

void attach_free(struct attachment *attachment)
{
    (void)attachment;
}
