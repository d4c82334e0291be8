#include "monitor/use/gpu_users.h"

/* A process that has ended may still have its last use reported. */
#define REMEMBERED_ROUNDS 2

void gpu_users_begin_round(struct gpu_users *users, struct members *members)
{
    size_t kept = 0;
    for (size_t i = 0; i < users->known.count; i++)
        if (users->known.items[i].last_round + REMEMBERED_ROUNDS > users->round)
            users->known.items[kept++] = users->known.items[i];
    users->known.count = kept;
    users->round++;
    members->is_stale = true;
}

static struct gpu_user *find_user(struct gpu_users *users, int pid)
{
    for (size_t i = 0; i < users->known.count; i++)
        if (users->known.items[i].pid == pid)
            return &users->known.items[i];
    return NULL;
}

static void identify(struct gpu_users *users, struct members *members,
                     const struct process_use *process, bool before_job)
{
    struct gpu_user *user = find_user(users, process->pid);
    if (!user) {
        user = LIST_ADD(&users->known);
        if (!user)
            return;
        enum kinship kinship = before_job ? KIN_OTHER : members_kinship(members, process->pid);
        *user = (struct gpu_user){process->pid, kinship, before_job, .first_round = users->round};
    }
    user->last_round = users->round;
    users->names_holders |= user->kinship == KIN_OWN && process->holds;
    users->names_busy |= user->kinship == KIN_OWN && process->busy_percent > 0;
}

/* `names_job` says that the driver's ids, in this kind of row, are known to be ours. */
static bool is_other(const struct gpu_users *users, const struct members *members,
                     const struct gpu_user *user, bool holds, bool names_job)
{
    if (user->came_first)
        return true;
    if (members->uses_daemon)
        return false;
    if (user->kinship == KIN_OTHER)
        return names_job || users->has_host_pids;
    /* It may be one of the job's that ended just then, and whose last use comes a round later. */
    uint64_t age = users->round - user->first_round;
    return names_job && (holds ? age > 0 || members->ended.count == 0 : age > 1);
}

static struct user_group *group_of(struct use *use, struct gpu_users *users,
                                   const struct members *members, const struct process_use *process)
{
    const struct gpu_user *user = find_user(users, process->pid);
    if (!user)
        return &use->unknown;
    if (user->kinship == KIN_OWN)
        return &use->own;
    bool names_job = process->holds ? users->names_holders : users->names_busy;
    return is_other(users, members, user, process->holds, names_job) ? &use->other : &use->unknown;
}

struct use gpu_users_sort(struct gpu_users *users, struct members *members,
                          const struct device_use *device, bool before_job)
{
    for (size_t i = 0; i < device->processes.count; i++)
        identify(users, members, &device->processes.items[i], before_job);
    struct use use = {.error_percent = device->error_percent, .busy_unknown = device->busy_unknown};
    for (size_t i = 0; i < device->processes.count; i++) {
        const struct process_use *process = &device->processes.items[i];
        struct user_group *group = group_of(&use, users, members, process);
        group->busy_percent += device->busy_unknown ? 0 : process->busy_percent;
        group->holders += process->holds;
    }
    /* There may be users that the driver does not name. */
    if (device->obstacle) {
        use.busy_unknown = true;
        use.unknown.holders++;
    }
    return use;
}
