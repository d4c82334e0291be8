#include "tools/run/attach/target_process.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The process that a thread belongs to. */
static int thread_group_of(int pid)
{
    static const char key[] = "\nTgid:\t";
    struct text status = {0};
    process_read_file(pid, "status", &status);
    const char *line = strstr(text_string(&status), key);
    int group = line ? (int)strtol(line + strlen(key), NULL, 10) : pid;
    text_free(&status);
    return group;
}

static bool read_words(struct target_process *process, int pid)
{
    struct text *line = &process->command_line;
    process_read_file(pid, "cmdline", line);
    /* A process that has set its title pads it out. */
    while (line->length > 0 && line->bytes[line->length - 1] == '\0')
        line->length--;
    if (line->length == 0) {
        text_add_bytes(line, "pid", sizeof "pid");
        text_add_integer(line, pid);
    }
    for (size_t at = 0; at < line->length; at += strlen(line->bytes + at) + 1)
        if (!LIST_APPEND(&process->words, line->bytes + at))
            return false;
    return !line->failed && LIST_APPEND(&process->words, NULL);
}

bool target_process_open(struct target_process *process, int pid, struct error *error)
{
    bool is_seen = process_read(pid, &process->first_seen);
    if (!is_seen && errno == ENOENT)
        return fail(error,
                    "there is no process %d; give the id that ps shows here, which for a process "
                    "in a container is not the one that it has inside",
                    pid);
    if (!is_seen)
        return fail(error, "cannot read /proc/%d/stat: %s; run as the process's user or as root",
                    pid, strerror(errno));
    if (pid == getpid())
        return fail(error, "process %d is joules itself; give the id of the job to measure", pid);
    int group = thread_group_of(pid);
    if (group != pid)
        return fail(error, "%d is a thread; to measure its process, use --pid %d", pid, group);
    if (process->first_seen.has_ended)
        return fail(error, "process %d has already ended; give one that is still running", pid);
    return read_words(process, pid) || fail_out_of_memory(error);
}

bool target_process_has_ended(const struct target_process *process)
{
    struct process now;
    if (!process_read(process->first_seen.pid, &now))
        return errno == ENOENT || errno == ESRCH;
    return now.has_ended || now.start_ticks != process->first_seen.start_ticks;
}

void target_process_close(struct target_process *process)
{
    text_free(&process->command_line);
    free(process->words.items);
}
