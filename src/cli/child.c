#include "cli/child.h"

#include "cli/console.h"
#include "cli/signal_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_LINE_BYTES 256 /* as much as Linux reads of a script */
/* Causes of our own, beside the values of errno. */
#define NO_INTERPRETER (-1)
#define UNUSABLE_INTERPRETER (-2)

static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (!S_ISREG(status.st_mode))
        return EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0 && errno == EACCES ? EACCES : 0;
}

/* Whatever is in doubt is left to exec. */
static int check_interpreter(const char *script)
{
    char line[FIRST_LINE_BYTES + 1] = {0};
    int fd = open(script, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool names_one = read(fd, line, FIRST_LINE_BYTES) > 2 && strncmp(line, "#!", 2) == 0;
    close(fd);
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    char *end = interpreter + strcspn(interpreter, " \t\n");
    if (!names_one || end == interpreter || end == line + FIRST_LINE_BYTES)
        return 0;
    *end = '\0';
    int cause = check_executable(interpreter);
    if (cause == 0)
        return 0;
    return cause == ENOENT ? NO_INTERPRETER : UNUSABLE_INTERPRETER;
}

/* 0, or why exec would fail. */
static int check_file(const char *path)
{
    int cause = check_executable(path);
    return cause ? cause : check_interpreter(path);
}

static int check_path(const char *program)
{
    const char *folders = getenv("PATH");
    int cause = ENOENT;
    for (const char *folder = folders ? folders : "/bin:/usr/bin"; *program; folder++) {
        char path[PATH_MAX];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length > 0 ? "/" : "", program);
        int found = check_file(path);
        if (found == 0)
            return 0;
        /* A folder on PATH that we may not search says nothing about the program. */
        if (found == EACCES && access(path, F_OK) == 0)
            cause = EACCES;
        else if (found == NO_INTERPRETER || found == UNUSABLE_INTERPRETER)
            cause = found;
        folder += length;
        if (!*folder)
            break;
    }
    return cause;
}

static int check_program(const char *program)
{
    return strchr(program, '/') ? check_file(program) : check_path(program);
}

static int explain(const char *program, int cause, struct error *error)
{
    if (cause == NO_INTERPRETER || cause == UNUSABLE_INTERPRETER) {
        fail(error,
             "cannot run '%s': its interpreter %s; check its #! line, and that its line ends are "
             "not Windows'",
             program, cause == NO_INTERPRETER ? "was not found" : "cannot be run");
        return cause == NO_INTERPRETER ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    const char *remedy = "";
    if (cause == EACCES)
        remedy = "; make it executable with chmod +x, or start it through its interpreter";
    else if (cause == ENOENT && strchr(program, ' '))
        remedy = "; to run a line of shell, put sh -c before it";
    else if (cause == ENOENT && !strchr(program, '/') && strchr(program, '='))
        remedy = "; to set a variable, put env before it";
    else if (cause == ENOENT && access(program, F_OK) == 0)
        remedy = "; for a program in this folder, put ./ before its name";
    fail(error, "cannot run '%s': %s%s", program,
         cause == ENOENT ? "command not found" : strerror(cause), remedy);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static _Noreturn void become_command(const struct child *child,
                                     const struct inheritance *inheritance, const sigset_t *missed,
                                     char *const *environment, int failure_pipe)
{
    if (child->set_up)
        child->set_up(child->set_up_self);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(missed, number) == 1)
            kill(getpid(), number);
    inheritance_restore_signals(inheritance);
    /* As a shell would, this hands a script with no #! line to /bin/sh. */
    execvpe(child->command[0], child->command, environment);
    int cause = errno;
    _exit(write(failure_pipe, &cause, sizeof cause) < 0 ? STATUS_REFUSED : STATUS_CANNOT_EXECUTE);
}

/* -1, with errno set, on failure. */
static pid_t start(struct child *child, const struct inheritance *inheritance, int failure_pipe)
{
    char **environment = environment_with(child->environment);
    if (!environment)
        return -1;
    inheritance_seal_descriptors(inheritance);
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, the kernel throws exit statuses away */
    relay_hold_signals();
    sigset_t missed = relay_take_pending(&child->interruption);
    pid_t pid = fork();
    if (pid == 0)
        become_command(child, inheritance, &missed, environment, failure_pipe);
    int cause = errno;
    free(environment);
    errno = cause;
    return pid;
}

static bool refuse(struct child *child, int cause, struct error *error)
{
    child->outcome = (struct outcome){.exit_code = STATUS_REFUSED};
    return fail(error, "cannot start a process: %s; check the limits with ulimit -a",
                strerror(cause));
}

static bool note_exec_failure(struct child *child, int cause, struct error *error)
{
    const char *program = child->command[0];
    if (cause == ENOENT && check_program(program) == 0)
        cause = NO_INTERPRETER;
    child->outcome.exit_code = explain(program, cause, error);
    return false;
}

static sigset_t with_write_signals(sigset_t set)
{
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    return set;
}

void child_prepare(struct inheritance *inheritance)
{
    inheritance_capture(inheritance);
    sigset_t blocked = with_write_signals(inheritance->blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

bool child_check_program(const char *program, int *status, struct error *error)
{
    int cause = check_program(program);
    if (cause)
        *status = explain(program, cause, error);
    return !cause;
}

bool child_run(struct child *child, const struct inheritance *inheritance, struct error *error)
{
    int failure_pipe[2];
    child->interruption = 0;
    child->was_suspended = false;
    if (pipe2(failure_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return refuse(child, errno, error);
    pid_t pid = start(child, inheritance, failure_pipe[1]);
    int cause = errno;
    close(failure_pipe[1]);
    if (pid < 0) {
        close(failure_pipe[0]);
        return refuse(child, cause, error);
    }
    int status = relay_until_exit(pid, &child->interruption, &child->was_suspended);
    child->outcome = WIFSIGNALED(status)
                         ? (struct outcome){.exit_code = -1, .signal = WTERMSIG(status)}
                         : (struct outcome){.exit_code = WEXITSTATUS(status)};
    bool failed = read(failure_pipe[0], &cause, sizeof cause) == sizeof cause;
    close(failure_pipe[0]);
    return !failed || note_exec_failure(child, cause, error);
}

void child_release_signals(const struct inheritance *inheritance)
{
    int interruption;
    relay_take_pending(&interruption);
    sigset_t blocked = with_write_signals(inheritance->blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

_Noreturn void exit_like(struct outcome outcome)
{
    /* Not exit(), which would run the destructors of a driver that may be hung. */
    if (outcome.signal == 0)
        _exit(outcome.exit_code);
    /* A core dump of ours would replace the command's. The limit alone does not stop a piped one.
     */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(outcome.signal, SIG_DFL);
    raise_unblocked(outcome.signal);
    _exit(128 + outcome.signal); /* process 1 of a container cannot be killed from inside */
}
