#include "monitor/use/members.h"

#include "base/clock.h"
#include "base/units.h"
#include "sensors/cgroup.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_ANCESTORS 64
#define MAX_QUICK_WALK 50 /* processes, which take about 1 ms to look at */
/* A driver tells of a process for as long as it keeps its use: NVIDIA's for 10 s. */
#define LEAVER_KEPT_NS (10 * NS_PER_S)

/* What these start is no descendant of theirs. */
static const char *const daemon_clients[] = {
    "docker", "docker-compose", "podman", "nerdctl", "ctr", "kubectl", "srun", "systemd-run",
};

static void add_own_variable(struct text *text, const char *name)
{
    const char *value = getenv(name);
    if (value && *value)
        text_printf(text, "%s=%s", name, value);
}

/* The nearest ancestor that did not start with the variable, and so is the one that set it. */
static int setter_of(const char *name, int pid)
{
    struct label variable = label_printf("%s=", name);
    /* An orphan of the host's first process has no launcher, but a container is one job. */
    int lowest_pid = has_host_pids() ? 2 : 1;
    struct process process;
    for (int depth = 0; depth < MAX_ANCESTORS && process_has_variable(pid, variable.text) &&
                        process_read(pid, &process) && process.parent_pid >= lowest_pid;
         depth++)
        pid = process.parent_pid;
    return pid;
}

void members_init(struct members *members, const struct job_processes *processes,
                  const char *run_variable)
{
    *members = (struct members){.root_pid = processes->pid};
    if (processes->cgroup)
        text_add(&members->cgroup, processes->cgroup);
    if (processes->pid || processes->cgroup)
        return;
    add_own_variable(&members->job_variable, JOB_VARIABLE);
    members->root_pid = getpid();
    if (*run_variable) {
        text_add(&members->run_variable, run_variable);
    } else if (!processes->start_later) {
        add_own_variable(&members->run_variable, RUN_VARIABLE);
        members->root_pid = setter_of(RUN_VARIABLE, members->root_pid);
    }
    const char *rank = rank_variable();
    struct process self;
    if (!rank || !process_read(members->root_pid, &self))
        return;
    /* A worker may have set its own rank, and then its parent started the others. */
    int launcher = setter_of(rank, members->root_pid);
    bool is_worker = launcher == getpid() && self.parent_pid > 1;
    members->root_pid = is_worker ? self.parent_pid : launcher;
}

void members_free(struct members *members)
{
    text_free(&members->cgroup);
    text_free(&members->run_variable);
    text_free(&members->job_variable);
    free(members->list.items);
    free(members->leavers.items);
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static void sort_and_drop_repeats(struct process_list *list)
{
    if (list->count < 2)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_pids);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (list->items[i].pid != list->items[kept - 1].pid)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* Among the first `count`, which are sorted. */
static const struct process *find(const struct process_list *list, size_t count, int pid)
{
    struct process wanted = {.pid = pid};
    return count > 0 ? bsearch(&wanted, list->items, count, sizeof wanted, compare_pids) : NULL;
}

static void add_process(void *list, int pid)
{
    struct process process;
    if (process_read(pid, &process))
        (void)LIST_APPEND((struct process_list *)list, process); /* the next look may have room */
}

static bool add_pid(void *list, int pid)
{
    return LIST_APPEND((struct process_list *)list, (struct process){.pid = pid});
}

/* Of those from `first` on. False if the kernel listed no one's children. */
static bool add_descendants(struct process_list *list, size_t first)
{
    bool listed = false;
    for (size_t i = first; i < list->count; i++) {
        struct process parent = list->items[i];
        listed |= process_each_child(&parent, add_process, list);
    }
    sort_and_drop_repeats(list);
    return listed;
}

/* A process whose parent has ended stays the job's. */
static void add_orphans(struct process_list *list, const struct process_list *earlier)
{
    size_t count = list->count;
    for (size_t i = 0; i < earlier->count; i++) {
        struct process now;
        if (!find(list, count, earlier->items[i].pid) &&
            process_read(earlier->items[i].pid, &now) &&
            now.start_ticks == earlier->items[i].start_ticks &&
            !find(earlier, earlier->count, now.parent_pid))
            (void)LIST_APPEND(list, now);
    }
    add_descendants(list, count);
}

static bool is_daemon_client(const struct process *process)
{
    for (size_t i = 0; i < COUNT_OF(daemon_clients); i++)
        if (strcmp(process->name, daemon_clients[i]) == 0)
            return true;
    return false;
}

static double refresh_tree(struct members *members, const struct process_list *earlier)
{
    struct process_list *list = &members->list;
    add_process(list, members->root_pid);
    bool listed = add_descendants(list, 0);
    add_orphans(list, earlier);
    double ticks = 0;
    for (size_t i = 0; i < list->count; i++) {
        ticks += (double)list->items[i].cpu_ticks;
        members->uses_daemon |= is_daemon_client(&list->items[i]);
    }
    return listed && !members->uses_daemon ? ticks / (double)sysconf(_SC_CLK_TCK) : NAN;
}

static double refresh_cgroup(struct members *members)
{
    cgroup_each_process(members->cgroup.bytes, add_pid, &members->list);
    sort_and_drop_repeats(&members->list);
    return cgroup_cpu_time_s(members->cgroup.bytes);
}

static bool is_listed(const struct members *members, int pid)
{
    return find(&members->list, members->list.count, pid);
}

static void update_leavers(struct members *members, const struct process_list *earlier)
{
    int64_t now_ns = monotonic_ns();
    size_t old_count = 0;
    while (old_count < members->leavers.count &&
           now_ns - members->leavers.items[old_count].missed_ns > LEAVER_KEPT_NS)
        old_count++;
    if (old_count > 0)
        LIST_DROP_FIRST(&members->leavers, old_count);
    for (size_t i = 0; i < earlier->count; i++)
        if (!is_listed(members, earlier->items[i].pid))
            (void)LIST_APPEND(&members->leavers, (struct leaver){earlier->items[i].pid, now_ns});
}

double members_refresh(struct members *members)
{
    struct process_list earlier = members->list;
    members->list = (struct process_list){0};
    members->is_stale = false;
    double cpu_time_s =
        members->cgroup.length > 0 ? refresh_cgroup(members) : refresh_tree(members, &earlier);
    update_leavers(members, &earlier);
    free(earlier.items);
    return cpu_time_s;
}

static bool has_left(const struct members *members, int pid)
{
    for (size_t i = 0; i < members->leavers.count; i++)
        if (members->leavers.items[i].pid == pid)
            return true;
    return false;
}

static bool descends_from_member(const struct members *members, struct process process)
{
    for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
        if (process.parent_pid == members->root_pid || is_listed(members, process.parent_pid))
            return true;
        if (!process_read(process.parent_pid, &process))
            break;
    }
    return false;
}

static bool has_variable(int pid, const struct text *variable)
{
    return variable->length > 0 && process_has_variable(pid, variable->bytes);
}

enum kinship members_kinship(struct members *members, int pid)
{
    struct process process;
    if (is_listed(members, pid))
        return KIN_OWN;
    if (!process_read(pid, &process))
        return has_left(members, pid) ? KIN_OWN : KIN_UNSEEN;
    if (members->root_pid && descends_from_member(members, process))
        return KIN_OWN;
    /* It may be new to the cgroup, or a client that is new may have had a daemon start it. */
    if (members->is_stale && (!members->root_pid || members->list.count <= MAX_QUICK_WALK))
        members_refresh(members);
    if (is_listed(members, pid))
        return KIN_OWN;
    if (has_variable(pid, &members->run_variable) || has_variable(pid, &members->job_variable)) {
        (void)LIST_APPEND(&members->list, process); /* so that its CPU time counts from now on */
        sort_and_drop_repeats(&members->list);
        return KIN_OWN;
    }
    return KIN_OTHER;
}
