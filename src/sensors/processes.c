#include "sensors/processes.h"

#include "base/array.h"
#include "base/number.h"
#include "base/units.h"
#include "sensors/sysfs.h"

#include <math.h>
#include <stdio.h>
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

bool process_read_file(int pid, const char *file, struct text *contents)
{
    return sysfs_read_all(label_printf("/proc/%d", pid).text, file, contents);
}

const char *environment_value(const struct text *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1) {
        const char *entry = environment->bytes + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

bool environment_is_erased(const struct text *environment)
{
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1)
        if (!strchr(environment->bytes + at, '='))
            return true;
    return false;
}

struct children {
    int pid;
    struct text list;
    bool is_listed;
};

static void add_children_of_thread(void *self, const struct numbered_entry *thread)
{
    struct children *children = self;
    struct label file = label_printf("task/%d/children", thread->number);
    children->is_listed |= process_read_file(children->pid, file.text, &children->list);
}

bool process_each_child(const struct process *parent, void (*visit)(void *self, int pid),
                        void *self)
{
    struct children children = {.pid = parent->pid};
    if (parent->thread_count == 1)
        add_children_of_thread(&children, &(struct numbered_entry){.number = parent->pid});
    else
        sysfs_each_number(label_printf("/proc/%d/task", parent->pid).text, add_children_of_thread,
                          &children);
    int64_t pid;
    for (const char *at = text_string(&children.list); scan_integer(&at, &pid); at += *at == ' ')
        visit(self, (int)pid);
    text_free(&children.list);
    return children.is_listed;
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
