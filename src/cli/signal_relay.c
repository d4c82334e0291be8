#include "cli/signal_relay.h"

#include "cli/console.h"

#include <sys/wait.h>
#include <unistd.h>

/* Holding SIGSEGV and the like is harmless: a real fault of ours still ends the process. */
static sigset_t held_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    return all;
}

static bool is_our_own(const siginfo_t *info)
{
    if (info->si_signo == SIGCHLD)
        return true;
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGXCPU || info->si_signo == SIGXFSZ || info->si_signo == SIGPIPE;
    return info->si_pid == getpid();
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* The terminal signals the whole process group, so the command has had these already. */
static bool reached_the_group(const siginfo_t *info)
{
    int number = info->si_signo;
    if (info->si_code != SI_KERNEL)
        return false;
    /* A hang-up goes to the session's leader alone, which we are under `ssh -t` or in tmux. */
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop(number);
}

static void note_interruption(int number, int *interruption)
{
    if (number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP)
        *interruption = number;
}

static void pass_on(pid_t pid, const siginfo_t *info)
{
    /* A command that signals its group may ignore its own copy, and be killed by a late one. */
    if (info->si_code != SI_KERNEL && info->si_pid == pid)
        return;
    /* A command that has left our group gets nothing from the terminal by itself. */
    if (reached_the_group(info) && getpgid(pid) == getpgrp())
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(pid, info->si_signo, info->si_value);
    else
        kill(pid, info->si_signo);
}

/* True once it has ended. Otherwise it keeps *stopped up to date. */
static bool has_ended(pid_t pid, int *status, bool *stopped, bool *was_suspended)
{
    pid_t changed;
    while ((changed = waitpid(pid, status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
        if (WIFEXITED(*status) || WIFSIGNALED(*status))
            return true;
        *stopped = WIFSTOPPED(*status);
        *was_suspended = true;
    }
    if (changed == 0)
        return false;
    complain("lost track of the command, so its exit status is unknown");
    *status = W_EXITCODE(STATUS_REFUSED, 0);
    return true;
}

void relay_hold_signals(void)
{
    sigset_t held = held_signals();
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

sigset_t relay_take_pending(int *interruption)
{
    sigset_t held = held_signals();
    sigset_t taken;
    sigemptyset(&taken);
    siginfo_t info;
    while (sigtimedwait(&held, &info, &(struct timespec){0}) > 0) {
        if (!is_our_own(&info))
            sigaddset(&taken, info.si_signo);
        note_interruption(info.si_signo, interruption);
    }
    return taken;
}

int relay_until_exit(pid_t pid, int *interruption, bool *was_suspended)
{
    sigset_t held = held_signals();
    int status;
    int stop_signal = 0;
    bool stopped = false;
    while (!has_ended(pid, &status, &stopped, was_suspended)) {
        /*
         * Follow the command into a stop only if we were asked to stop too. Whoever stopped it
         * alone will also continue it alone.
         */
        if (stopped && stop_signal) {
            raise_unblocked(stop_signal);
            stop_signal = 0;
        }
        siginfo_t info;
        if (sigwaitinfo(&held, &info) < 0 || is_our_own(&info))
            continue;
        note_interruption(info.si_signo, interruption);
        if (is_stop(info.si_signo) || info.si_signo == SIGCONT)
            stop_signal = is_stop(info.si_signo) ? info.si_signo : 0;
        pass_on(pid, &info);
    }
    return status;
}

void raise_unblocked(int number)
{
    sigset_t only;
    sigset_t before;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
