#include "sensors/processes.h"

#include "base/array.h"
#include "base/number.h"
#include "sensors/sysfs.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* PROC_PID_INIT_INO in the kernel's proc_ns.h. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU

/* As proc_pid_stat(5) numbers them. */
enum stat_field {
    STAT_PARENT = 4,
    STAT_USER_TIME = 14,
    STAT_CHILDREN_SYSTEM_TIME = 17,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
};

bool process_read(int pid, struct process *process)
{
    char folder[32];
    char text[1024];
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    const char *name =
        sysfs_read_text(folder, "stat", text, sizeof text) ? strchr(text, '(') : NULL;
    /* The name, in brackets, may hold anything. After it comes the one-letter state. */
    const char *cursor = name ? strrchr(name, ')') : NULL;
    if (!cursor || strlen(cursor) < strlen(") S 1"))
        return false;
    *process = (struct process){.pid = pid};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(cursor - name - 1), name + 1);
    char state = cursor[strlen(") ")];
    cursor += strlen(") S");
    int64_t fields[STAT_START_TIME + 1];
    for (int i = STAT_PARENT; i <= STAT_START_TIME; i++) {
        cursor += *cursor == ' ';
        if (!scan_integer(&cursor, &fields[i]))
            return false;
    }
    process->parent_pid = (int)fields[STAT_PARENT];
    process->thread_count = (int)fields[STAT_THREADS];
    /* It shows as a zombie once its first thread has ended, though others may go on. */
    process->has_ended = (state == 'Z' || state == 'X') && process->thread_count <= 1;
    process->start_ticks = fields[STAT_START_TIME];
    for (int i = STAT_USER_TIME; i <= STAT_CHILDREN_SYSTEM_TIME; i++)
        process->cpu_ticks += fields[i];
    return true;
}

bool process_has_variable(int pid, const char *variable)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t length = strlen(variable);
    length += variable[length - 1] != '=';
    bool found = false;
    char *entry = NULL;
    for (size_t size = 0; !found && getdelim(&entry, &size, '\0', file) > 0;)
        found = strncmp(entry, variable, length) == 0;
    free(entry);
    fclose(file);
    return found;
}

static bool each_child_of_thread(int pid, int64_t thread_id, void (*visit)(void *self, int pid),
                                 void *self)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, (int)thread_id);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *word = NULL;
    for (size_t size = 0; getdelim(&word, &size, ' ', file) > 0;) {
        const char *cursor = word;
        int64_t child;
        if (scan_integer(&cursor, &child))
            visit(self, (int)child);
    }
    free(word);
    fclose(file);
    return true;
}

bool process_each_child(const struct process *parent, void (*visit)(void *self, int pid),
                        void *self)
{
    if (parent->thread_count == 1)
        return each_child_of_thread(parent->pid, parent->pid, visit, self);
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/task", parent->pid);
    DIR *threads = opendir(path);
    if (!threads)
        return false;
    bool listed = false;
    int64_t thread_id;
    for (const struct dirent *entry; (entry = readdir(threads));)
        if (parse_integer(entry->d_name, &thread_id))
            listed |= each_child_of_thread(parent->pid, thread_id, visit, self);
    closedir(threads);
    return listed;
}

bool has_host_pids(void)
{
    struct stat file;
    return stat("/proc/self/ns/pid", &file) == 0 && file.st_ino == HOST_PID_NAMESPACE;
}

double machine_busy_ticks(void)
{
    static const bool is_work[] = {true, true, true, false, false, true, true};
    char text[256];
    if (!sysfs_read_text("/proc", "stat", text, sizeof text) || strncmp(text, "cpu ", 4) != 0)
        return NAN;
    const char *cursor = text + 4;
    double ticks = 0;
    for (size_t column = 0; column < COUNT_OF(is_work); column++) {
        int64_t value;
        cursor += strspn(cursor, " ");
        if (!scan_integer(&cursor, &value))
            return NAN;
        ticks += is_work[column] ? (double)value : 0;
    }
    return ticks;
}
