#include "sensors/drm/openers.h"

#include "base/number.h"
#include "sensors/sysfs.h"
#include "sensors/use.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Judgements, to keep a round under 1 ms. A look-up is one descriptor's link, at about 2 us. */
#define YOUNG_LOOKUPS 128  /* a round */
#define SAVED_LOOKUPS 8192 /* so that all the ranks of a job that starts are looked at together */
#define OLD_LOOKUPS 64
#define FOLDER_LOOKUPS 4    /* what it costs to open and list a process's folder */
#define FILELESS_LAPS 8     /* others' processes and kernel threads seldom change */
#define MAX_PROBED_PIDS 256 /* beyond which it is cheaper to list /proc */
#define ROUNDS_PER_LISTING 64

#define NODE_FOLDER "/dev/dri/"

int drm_node_minor(const char *name)
{
    static const char *const prefixes[] = {"card", "renderD"};
    int64_t minor;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0 &&
            parse_integer(name + strlen(prefixes[i]), &minor) && minor >= 0 && minor <= INT_MAX)
            return (int)minor;
    return DRM_NO_NODE;
}

/* By the link's text, since stat() would hang on a file whose server is down. */
static int linked_minor(int folder_fd, const char *link)
{
    char target[32] = "";
    if (readlinkat(folder_fd, link, target, sizeof target - 1) < 0 ||
        strncmp(target, NODE_FOLDER, strlen(NODE_FOLDER)) != 0)
        return DRM_NO_NODE;
    return drm_node_minor(target + strlen(NODE_FOLDER));
}

static bool is_open(const struct drm_openers *openers, const struct drm_file *file)
{
    char link[PATH_MAX + 32];
    snprintf(link, sizeof link, "%s/%d/fd/%d", openers->proc, file->pid, file->fd);
    return linked_minor(AT_FDCWD, link) == file->minor;
}

/* The index of the first process whose pid is at least this. */
static size_t place_of(const struct drm_openers *openers, int32_t pid)
{
    size_t low = 0;
    for (size_t high = openers->processes.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (openers->processes.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void watch(struct drm_openers *openers, int32_t pid, bool is_new)
{
    size_t place = place_of(openers, pid);
    size_t later_count = openers->processes.count - place;
    bool is_known = later_count > 0 && openers->processes.items[place].pid == pid;
    if (is_known ? !is_new : !LIST_ADD(&openers->processes))
        return;
    struct watched_process *process = &openers->processes.items[place];
    if (!is_known)
        memmove(process + 1, process, later_count * sizeof *process);
    *process = (struct watched_process){pid, .first_round = openers->round,
                                        .due_round = openers->round, .seen_ns = openers->round_ns};
}

static void watch_listed(void *openers, const struct numbered_entry *entry)
{
    if (is_pid(entry->number))
        watch(openers, entry->number, false);
}

/* /proc answers to a thread's number too. */
static bool is_process(const struct drm_openers *openers, int32_t pid)
{
    char file[32];
    char status[256];
    char line[32];
    snprintf(file, sizeof file, "%d/status", pid);
    snprintf(line, sizeof line, "\nTgid:\t%d\n", pid);
    return sysfs_read_text(openers->proc, file, status, sizeof status) && strstr(status, line);
}

/* Pids are given out in order, so the new ones are those after the last that was seen. */
static void find_new_processes(struct drm_openers *openers)
{
    double last_pid = sysfs_read_number(openers->proc, "sys/kernel/ns_last_pid");
    double new_count = last_pid - openers->last_pid;
    if (openers->round % ROUNDS_PER_LISTING != 0 && last_pid <= MAX_PID && new_count >= 0 &&
        new_count <= MAX_PROBED_PIDS) {
        for (int32_t pid = (int32_t)openers->last_pid + 1; pid <= last_pid; pid++)
            if (is_process(openers, pid))
                watch(openers, pid, true);
    } else {
        sysfs_each_number(openers->proc, watch_listed, openers);
    }
    openers->last_pid = last_pid;
}

static void add_file(struct drm_openers *openers, struct drm_file file)
{
    for (size_t i = 0; i < openers->files.count; i++) {
        const struct drm_file *known = &openers->files.items[i];
        if (known->pid == file.pid && known->fd == file.fd && known->minor == file.minor)
            return;
    }
    (void)LIST_APPEND(&openers->files, file);
}

struct inspection {
    struct drm_openers *openers;
    const struct watched_process *process;
    long file_count;
};

static void inspect_file(void *self, const struct numbered_entry *entry)
{
    struct inspection *inspection = self;
    const struct watched_process *process = inspection->process;
    inspection->file_count++;
    int minor = linked_minor(entry->folder_fd, entry->name);
    if (minor != DRM_NO_NODE)
        add_file(inspection->openers,
                 (struct drm_file){process->pid, entry->number, minor, process->seen_ns});
}

/* Returns the look-ups that it took. */
static long inspect(struct drm_openers *openers, struct watched_process *process, int64_t now_ns)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%d/fd", openers->proc, process->pid);
    struct inspection inspection = {openers, process, 0};
    process->has_gone = !sysfs_each_number(path, inspect_file, &inspection) && errno == ENOENT;
    process->has_no_files = inspection.file_count == 0;
    process->seen_ns = now_ns;
    return FOLDER_LOOKUPS + inspection.file_count;
}

/* A program opens its GPU within seconds or minutes, so it is looked at ever less often. */
static void inspect_young(struct drm_openers *openers, int64_t now_ns)
{
    openers->young_credit += YOUNG_LOOKUPS;
    if (openers->young_credit > SAVED_LOOKUPS)
        openers->young_credit = SAVED_LOOKUPS;
    for (size_t i = 0; i < openers->processes.count && openers->young_credit > 0; i++) {
        struct watched_process *process = &openers->processes.items[i];
        if (process->due_round > openers->round)
            continue;
        openers->young_credit -= inspect(openers, process, now_ns);
        process->due_round = openers->round + 1 + (openers->round - process->first_round) / 4;
    }
}

static void inspect_old(struct drm_openers *openers, int64_t now_ns)
{
    if (openers->old_credit <= 0)
        openers->old_credit += OLD_LOOKUPS;
    size_t i = place_of(openers, openers->swept_pid + 1);
    for (size_t left = openers->processes.count; left > 0 && openers->old_credit > 0; left--, i++) {
        if (i == openers->processes.count) {
            i = 0;
            openers->lap++;
        }
        struct watched_process *process = &openers->processes.items[i];
        openers->swept_pid = process->pid;
        if (process->seen_ns != now_ns &&
            (!process->has_no_files || openers->lap % FILELESS_LAPS == FILELESS_LAPS - 1))
            openers->old_credit -= inspect(openers, process, now_ns);
    }
}

/* This process, and those started since, may be the job's and about to open a GPU. */
static void inspect_all(struct drm_openers *openers, int64_t now_ns)
{
    char self[16] = "";
    int64_t own_pid = INT64_MAX;
    if (sysfs_link_name(openers->proc, "self", self, sizeof self))
        parse_integer(self, &own_pid);
    for (size_t i = 0; i < openers->processes.count; i++) {
        struct watched_process *process = &openers->processes.items[i];
        inspect(openers, process, now_ns);
        if (process->pid < own_pid || process->pid > openers->last_pid)
            process->due_round = INT64_MAX;
    }
    openers->young_credit = SAVED_LOOKUPS;
}

static void forget_what_has_gone(struct drm_openers *openers)
{
    size_t kept = 0;
    for (size_t i = 0; i < openers->processes.count; i++)
        if (!openers->processes.items[i].has_gone)
            openers->processes.items[kept++] = openers->processes.items[i];
    openers->processes.count = kept;
    kept = 0;
    for (size_t i = 0; i < openers->files.count; i++)
        if (is_open(openers, &openers->files.items[i]))
            openers->files.items[kept++] = openers->files.items[i];
    openers->files.count = kept;
}

void drm_openers_update(struct drm_openers *openers, int64_t now_ns)
{
    if (openers->round == 0)
        sysfs_proc_path(openers->proc, sizeof openers->proc);
    find_new_processes(openers);
    if (openers->round == 0) {
        inspect_all(openers, now_ns);
    } else {
        inspect_young(openers, now_ns);
        inspect_old(openers, now_ns);
    }
    forget_what_has_gone(openers);
    openers->round++;
    openers->round_ns = now_ns;
}

void drm_openers_free(struct drm_openers *openers)
{
    if (!openers)
        return;
    free(openers->files.items);
    free(openers->processes.items);
    free(openers);
}
