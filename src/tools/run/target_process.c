#include "tools/run/target_process.h"

#include "tools/run/process_environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As proc(5) numbers the fields of /proc/PID/stat. */
#define STATE_FIELD 3
#define THREAD_COUNT_FIELD 20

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
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    process->stat = descriptor_adopt(open(path, O_RDONLY | O_CLOEXEC));
    if (!process->stat.is_open && errno == ENOENT)
        return fail(error,
                    "there is no process %d; give the id that ps shows here, which for a process "
                    "in a container is not the one that it has inside",
                    pid);
    if (!process->stat.is_open)
        return fail(error, "cannot read %s: %s; run as the process's user or as root", path,
                    strerror(errno));
    if (pid == getpid())
        return fail(error, "process %d is joules itself; give the id of the job to measure", pid);
    int group = thread_group_of(pid);
    if (group != pid)
        return fail(error, "%d is a thread; to measure its process, use --pid %d", pid, group);
    if (target_process_has_ended(process))
        return fail(error, "process %d has already ended; give one that is still running", pid);
    return read_words(process, pid) || fail_out_of_memory(error);
}

bool target_process_has_ended(const struct target_process *process)
{
    char text[1024] = "";
    if (pread(descriptor_fd(&process->stat), text, sizeof text - 1, 0) < 0)
        return errno == ESRCH;
    const char *field = strrchr(text, ')'); /* the name may hold anything */
    if (!field || (strncmp(field, ") Z", 3) != 0 && strncmp(field, ") X", 3) != 0))
        return false;
    /* It shows as a zombie once its first thread has ended, though others may go on. */
    for (int number = STATE_FIELD; field && number <= THREAD_COUNT_FIELD; number++)
        field = strchr(field + 1, ' ');
    return !field || strtol(field, NULL, 10) <= 1;
}

void target_process_close(struct target_process *process)
{
    descriptor_close(&process->stat);
    text_free(&process->command_line);
    free(process->words.items);
}
