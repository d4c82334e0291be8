#include "monitor/use/use_reader.h"

#include "base/clock.h"

#include <stdlib.h>
#include <unistd.h>

/* It keeps a lone job's recording small, and well within how long the analysis trusts a reading. */
#define LONGEST_JOINED_NS (5 * NS_PER_S)

void use_reader_init(struct use_reader *reader, const struct job_processes *processes,
                     const char *run_variable)
{
    *reader = (struct use_reader){
        .users.has_host_pids = has_host_pids(), .own_cpu_s = NAN, .machine_cpu_s = NAN};
    job_identity_init(&reader->members.job, processes, run_variable);
}

void use_reader_free(struct use_reader *reader)
{
    members_free(&reader->members);
    free(reader->users.known.items);
    free(reader->device.processes.items);
}

/* One busy tick of a thousand CPUs in a second still shows. A recording's line stays short. */
static double rounded(double percent)
{
    return round(percent * 1e4) / 1e4;
}

static struct use rounded_use(struct use use)
{
    use.own.busy_percent = rounded(use.own.busy_percent);
    use.other.busy_percent = rounded(use.other.busy_percent);
    use.unknown.busy_percent = rounded(use.unknown.busy_percent);
    use.error_percent = rounded(use.error_percent);
    return use;
}

bool use_reader_read_cpus(struct use_reader *reader, struct use *use)
{
    double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    double own_cpu_s = members_refresh(&reader->members);
    double machine_cpu_s = machine_busy_ticks() * tick_s;
    int64_t now_ns = monotonic_ns();
    double own_s = own_cpu_s - reader->own_cpu_s;
    double busy_s = machine_cpu_s - reader->machine_cpu_s;
    *use = (struct use){now_ns, .length_ns = now_ns - reader->cpus_read_ns};
    reader->own_cpu_s = own_cpu_s;
    reader->machine_cpu_s = machine_cpu_s;
    reader->cpus_read_ns = now_ns;
    /* The job's time falls when a process ends whose parent does not wait for it. */
    if (!(own_s >= 0 && busy_s >= 0 && use->length_ns > 0))
        return false;
    double percent_per_s = 100 / (ns_to_s(use->length_ns) * (double)sysconf(_SC_NPROCESSORS_ONLN));
    use->own.busy_percent = fmin(own_s, busy_s) * percent_per_s;
    use->other.busy_percent = fmax(busy_s - own_s, 0) * percent_per_s;
    /* User and system time are each cut down to whole ticks. */
    use->error_percent = tick_s * percent_per_s;
    *use = rounded_use(*use);
    return true;
}

bool use_reader_ask(struct use_reader *reader, const struct source *source, void *device)
{
    reader->device = (struct device_use){.processes = reader->device.processes};
    reader->device.processes.count = 0;
    return source->read_use(device, &reader->device);
}

static bool is_alone(const struct use *use)
{
    return use->other.holders + use->unknown.holders == 0 &&
           use->other.busy_percent + use->unknown.busy_percent == 0;
}

static bool are_alike(const struct use *first, const struct use *second)
{
    return is_alone(first) && is_alone(second) && first->own.holders == second->own.holders &&
           first->busy_unknown == second->busy_unknown;
}

static struct use joined(const struct use *first, struct use second)
{
    double weight = (double)first->length_ns / (double)(first->length_ns + second.length_ns);
    second.own.busy_percent += weight * (first->own.busy_percent - second.own.busy_percent);
    second.length_ns += first->length_ns;
    return second;
}

/* One that has left was still there for part of the time. */
static void count_earlier_holders(struct user_group *group, const struct user_group *previous)
{
    group->holders = group->holders > previous->holders ? group->holders : previous->holders;
}

size_t use_reader_take(struct use_reader *reader, struct gpu_use_state *gpu, bool before_job,
                       bool flush, struct use ready[static 2])
{
    struct use now = gpu_users_sort(&reader->users, &reader->members, &reader->device, before_job);
    now.end_ns = monotonic_ns();
    int64_t previous_ns = gpu->previous.end_ns;
    now.length_ns = previous_ns ? earlier_ns(now.end_ns - previous_ns, DRIVER_MEMORY_NS) : 0;
    struct use use = now;
    count_earlier_holders(&use.own, &gpu->previous.own);
    count_earlier_holders(&use.other, &gpu->previous.other);
    gpu->previous = now;

    size_t count = 0;
    bool follows_on = gpu->unsent.end_ns == use.end_ns - use.length_ns;
    if (gpu->unsent.length_ns > 0 && follows_on && are_alike(&gpu->unsent, &use))
        use = joined(&gpu->unsent, use);
    else if (gpu->unsent.length_ns > 0)
        ready[count++] = rounded_use(gpu->unsent);
    /* The analysis goes by the newest that it has, so a change is sent at once. */
    bool is_news = gpu->sent.end_ns == 0 || !are_alike(&gpu->sent, &use);
    gpu->unsent = use;
    if (flush || is_news || use.length_ns >= LONGEST_JOINED_NS) {
        gpu->sent = ready[count++] = rounded_use(use);
        gpu->unsent.length_ns = 0;
    }
    return count;
}
