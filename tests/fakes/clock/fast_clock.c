/*
 * Preloaded, it runs the monotonic and wall clocks faster, and shortens timed waits to match.
 * FAST_CLOCK gives the speed, then both clocks' nanoseconds when the speed began, so that all
 * processes agree on the time.
 */
#include "base/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

static void *find_next(const char *name)
{
    /* Before glibc 2.36, dlsym gives the obsolete version of a condition variable's functions. */
    void *function = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    return function ? function : dlsym(RTLD_NEXT, name);
}

/* libc's own function. Each use looks it up only once, since clocks are read often. */
#define REAL(function)                                                                             \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = find_next(#function);                                                          \
        (__typeof__(&(function)))found;                                                            \
    })

static int64_t speed = 1;
static int64_t monotonic_start_ns;
static int64_t wall_start_ns;

__attribute__((constructor)) static void read_setting(void)
{
    char *cursor = getenv("FAST_CLOCK");
    if (!cursor)
        return;
    speed = strtoll(cursor, &cursor, 10);
    monotonic_start_ns = strtoll(cursor, &cursor, 10);
    wall_start_ns = strtoll(cursor, &cursor, 10);
}

static int64_t to_ns(const struct timespec *time)
{
    return time->tv_sec * NS_PER_S + time->tv_nsec;
}

/* A condition variable does not say which clock it uses, but the two are decades apart. */
static int64_t start_of_clock_ns(const struct timespec *time)
{
    return to_ns(time) > wall_start_ns / 2 ? wall_start_ns : monotonic_start_ns;
}

/* Rounded up, so that no wait ends early. */
static int64_t shorten(int64_t length)
{
    return length > 0 ? (length + speed - 1) / speed : length;
}

static const struct timespec *real_length(const struct timespec *length, struct timespec *real)
{
    if (!length)
        return NULL;
    *real = ns_to_timespec(shorten(to_ns(length)));
    return real;
}

static const struct timespec *real_deadline(const struct timespec *deadline, struct timespec *real)
{
    int64_t start_ns = start_of_clock_ns(deadline);
    *real = ns_to_timespec(start_ns + shorten(to_ns(deadline) - start_ns));
    return real;
}

#define LENGTH(length) real_length(length, &(struct timespec){0})
#define DEADLINE(deadline) real_deadline(deadline, &(struct timespec){0})

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = REAL(clock_gettime)(clock, now);
    if (status == 0 && (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME)) {
        int64_t start_ns = start_of_clock_ns(now);
        *now = ns_to_timespec(start_ns + (to_ns(now) - start_ns) * speed);
    }
    return status;
}

int nanosleep(const struct timespec *length, struct timespec *left)
{
    int status = REAL(nanosleep)(LENGTH(length), left);
    if (status != 0 && left)
        *left = ns_to_timespec(to_ns(left) * speed);
    return status;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
    if (flags & TIMER_ABSTIME)
        return REAL(clock_nanosleep)(clock, flags, DEADLINE(time), left);
    return nanosleep(time, left) == 0 ? 0 : errno;
}

int poll(struct pollfd *fds, nfds_t count, int length_ms)
{
    return REAL(poll)(fds, count, (int)shorten(length_ms));
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *length, const sigset_t *mask)
{
    return REAL(ppoll)(fds, count, LENGTH(length), mask);
}

/* Python sleeps with it before 3.11. */
int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *length)
{
    struct timespec fast = {0};
    if (length)
        TIMEVAL_TO_TIMESPEC(length, &fast);
    return pselect(count, reads, writes, errors, LENGTH(length ? &fast : NULL), NULL);
}

int sigtimedwait(const sigset_t *signals, siginfo_t *info, const struct timespec *length)
{
    return REAL(sigtimedwait)(signals, info, LENGTH(length));
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline)
{
    return REAL(pthread_cond_timedwait)(condition, mutex, DEADLINE(deadline));
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    return REAL(pthread_mutex_timedlock)(mutex, DEADLINE(deadline));
}

int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline)
{
    return REAL(pthread_timedjoin_np)(thread, result, DEADLINE(deadline));
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    return REAL(sem_timedwait)(semaphore, DEADLINE(deadline));
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    return REAL(sem_clockwait)(semaphore, clock, DEADLINE(deadline));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
