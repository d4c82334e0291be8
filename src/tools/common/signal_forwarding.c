#include "tools/common/signal_forwarding.h"

#include "base/clock.h"
#include "tools/common/console.h"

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

static void note_signal(struct signal_forwarder *forwarder, int number)
{
    sigset_t ending = ending_signals();
    if (sigismember(&ending, number) == 1)
        forwarder->interruption = number;
    else if (is_stop(number))
        forwarder->stop_signal = number;
    else if (number == SIGCONT)
        forwarder->stop_signal = 0;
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

static bool has_ended(struct signal_forwarder *forwarder)
{
    while (!forwarder->ended) {
        pid_t changed =
            waitpid(forwarder->pid, &forwarder->status, WNOHANG | WUNTRACED | WCONTINUED);
        if (changed == 0)
            break;
        if (changed < 0) {
            complain("lost track of the command, so its exit status is unknown");
            forwarder->status = W_EXITCODE(STATUS_REFUSED, 0);
        }
        forwarder->ended = WIFEXITED(forwarder->status) || WIFSIGNALED(forwarder->status);
        forwarder->stopped = WIFSTOPPED(forwarder->status);
        forwarder->was_suspended |= !forwarder->ended;
    }
    return forwarder->ended;
}

/* Until the command ends, or no signal has come for `patience`. NULL waits for ever. */
static void relay_signals(struct signal_forwarder *forwarder, const struct timespec *patience)
{
    sigset_t held = held_signals();
    while (!has_ended(forwarder)) {
        /*
         * Follow the command into a stop only if we were asked to stop too. Whoever stopped it
         * alone will also continue it alone.
         */
        if (forwarder->stopped && forwarder->stop_signal) {
            raise_unblocked(forwarder->stop_signal);
            forwarder->stop_signal = 0;
        }
        siginfo_t info;
        int number = sigtimedwait(&held, &info, patience);
        if (number < 0 && patience)
            return;
        /* With every signal held, only SIGSTOP breaks off the wait. */
        forwarder->ended_unseen = number < 0 && has_ended(forwarder);
        forwarder->was_suspended |= forwarder->ended_unseen;
        if (number > 0 && !is_our_own(&info)) {
            note_signal(forwarder, number);
            pass_on(forwarder->pid, &info);
        }
    }
}

void signals_hold(void)
{
    sigset_t held = held_signals();
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

sigset_t signals_take_pending(struct signal_forwarder *forwarder)
{
    sigset_t held = held_signals();
    sigset_t taken;
    sigemptyset(&taken);
    siginfo_t info;
    while (sigtimedwait(&held, &info, &(struct timespec){0}) > 0) {
        if (!is_our_own(&info))
            sigaddset(&taken, info.si_signo);
        note_signal(forwarder, info.si_signo);
    }
    return taken;
}

void signals_forward_pending(struct signal_forwarder *forwarder)
{
    relay_signals(forwarder, &(struct timespec){0});
}

void signals_forward_until_exit(struct signal_forwarder *forwarder)
{
    relay_signals(forwarder, NULL);
}

void add_unless_ignored(sigset_t *signals, int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_IGN)
        sigaddset(signals, number);
}

sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    add_unless_ignored(&signals, SIGINT);
    add_unless_ignored(&signals, SIGQUIT);
    add_unless_ignored(&signals, SIGTERM);
    add_unless_ignored(&signals, SIGHUP);
    return signals;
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

int await_ending_signal(int64_t deadline_ns)
{
    sigset_t awaited = ending_signals();
    sigaddset(&awaited, SIGTSTP);
    for (;;) {
        struct timespec left = ns_to_timespec(later_ns(deadline_ns - monotonic_ns(), 0));
        int number = sigtimedwait(&awaited, NULL, &left);
        if (number == SIGTSTP)
            raise_unblocked(number);
        else if (number > 0)
            return number;
        else if (monotonic_ns() >= deadline_ns)
            return 0;
    }
}
