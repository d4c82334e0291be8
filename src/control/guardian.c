#include "control/guardian.h"

#include "base/number.h"
#include "tools/common/console.h"
#include "tools/common/signal_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not "joules", so that killing that by name spares it. */
#define PROCESS_NAME "limit-guardian"
#define READY 'r'
#define DISMISSED 'd'
#define DISMISSAL_PATIENCE_MS 2000

static _Noreturn void become_guardian(char *const *words, const struct swept_gpus *gpus, int link)
{
    setsid();
    dup2(link, STDIN_FILENO);
    dup2(link, STDOUT_FILENO);
    for (size_t i = 0; i < gpus->list.count; i++)
        fcntl(gpus->list.items[i].claim, F_SETFD, 0);
    execv("/proc/self/exe", words);
    _exit(STATUS_FAILED);
}

/* Its words are the GPUs' uids, and then their limits, each as a list with commas. */
static pid_t spawn(const struct swept_gpus *gpus, int link)
{
    struct text uids = {0};
    struct text limits = {0};
    for (size_t i = 0; i < gpus->list.count; i++) {
        text_printf(&uids, "%s%s", i > 0 ? "," : "", gpus->list.items[i].sensor->channel.uid);
        text_printf(&limits, "%s%.17g", i > 0 ? "," : "", gpus->list.items[i].found.set_w);
    }
    pid_t pid = uids.failed || limits.failed ? -1 : fork();
    if (pid == 0)
        become_guardian((char *[]){PROCESS_NAME, GUARDIAN_WORD, uids.bytes, limits.bytes, NULL},
                        gpus, link);
    text_free(&uids);
    text_free(&limits);
    return pid;
}

/* 0 once the other end has closed. */
static char receive(int link)
{
    char message = 0;
    while (read(link, &message, 1) < 0 && errno == EINTR)
        continue;
    return message;
}

static bool has_ended(const struct guardian *guardian, int patience_ms)
{
    return poll(&(struct pollfd){.fd = guardian->link, .events = POLLIN}, 1, patience_ms) > 0;
}

bool guardian_ensure(struct guardian *guardian, const struct swept_gpus *gpus, struct error *error)
{
    if (guardian->pid > 0 && !has_ended(guardian, 0))
        return true;
    guardian_dismiss(guardian);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot start the guardian of the limits: %s", strerror(errno));
    pid_t pid = spawn(gpus, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return fail(error, "cannot start the guardian of the limits: %s; check ulimit -u",
                    strerror(cause));
    }
    *guardian = (struct guardian){pid, ends[0]};
    if (receive(guardian->link) == READY)
        return true;
    guardian_dismiss(guardian);
    return fail(error, "the guardian, which would put the limits back if joules were killed, did "
                       "not start; it needs /proc and the GPUs' driver");
}

void guardian_dismiss(struct guardian *guardian)
{
    if (guardian->pid <= 0)
        return;
    send(guardian->link, &(char){DISMISSED}, 1, MSG_NOSIGNAL);
    /* Waiting frees its claims for a sweep that starts straight after this one. */
    if (has_ended(guardian, DISMISSAL_PATIENCE_MS))
        waitpid(guardian->pid, NULL, 0);
    close(guardian->link);
    *guardian = (struct guardian){0};
}

static bool take_limit(struct swept_gpus *gpus, const char *uid, const char *watts)
{
    for (size_t i = 0; watts && i < gpus->list.count; i++)
        if (strcmp(gpus->list.items[i].sensor->channel.uid, uid) == 0)
            return parse_decimal(watts, &gpus->list.items[i].found.set_w);
    return false;
}

static bool find_wards(struct swept_gpus *gpus, char *uids, char *limits, struct error *error)
{
    if (!gpus_open(gpus, &(struct selection){.devices = uids}, error))
        return false;
    size_t count = 0;
    for (const char *uid; (uid = strsep(&uids, ",")); count++)
        if (!take_limit(gpus, uid, strsep(&limits, ",")))
            return fail(error, "the guardian cannot find %s", uid);
    return count == gpus->list.count || fail(error, "the guardian found other GPUs");
}

int guardian_main(char **words)
{
    int type;
    if (!words[0] || !words[1] ||
        getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0) {
        complain(GUARDIAN_WORD " is only for 'joules bench' to call");
        return STATUS_USAGE;
    }
    relay_hold_signals();
    prctl(PR_SET_NAME, PROCESS_NAME);
    struct error error;
    struct swept_gpus gpus = {0};
    bool succeeded = find_wards(&gpus, words[0], words[1], &error);
    if (succeeded)
        send(STDIN_FILENO, &(char){READY}, 1, MSG_NOSIGNAL);
    else
        complain("%s", error.message);
    if (succeeded && receive(STDIN_FILENO) != DISMISSED) {
        struct notes notes = {0};
        succeeded = restore_limits(&gpus, &notes);
        notes_free(&notes);
        if (succeeded)
            complain("the sweep was killed; its guardian has put the power limits back");
    }
    gpus_close(&gpus);
    _exit(succeeded ? STATUS_OK : STATUS_FAILED); /* exit() would wait for a hung driver */
}

bool restore_limits(const struct swept_gpus *gpus, struct notes *notes)
{
    /* Nothing is said until all are done, since standard error may be a pipe that nobody reads. */
    struct notes failures = {0};
    bool restored = true;
    for (size_t i = 0; i < gpus->list.count; i++) {
        const struct swept_gpu *gpu = &gpus->list.items[i];
        struct error cause;
        if (gpu_restore(gpu, &cause))
            continue;
        struct text command = {0};
        gpu->control->add_command(gpu->sensor, gpu->found.set_w, &command);
        notes_add(
            &failures, NOTE_LIMIT_NOT_RESTORED,
            "WARNING: THE POWER LIMIT OF %s WAS NOT PUT BACK to %.10g W: %s. To do it, run: %s",
            gpu->sensor->channel.id, gpu->found.set_w, cause.message, text_string(&command));
        text_free(&command);
        restored = false;
    }
    for (size_t i = 0; i < failures.list.count; i++)
        complain("%s", failures.list.items[i].text);
    notes_add_all(notes, &failures);
    notes_free(&failures);
    return restored;
}
