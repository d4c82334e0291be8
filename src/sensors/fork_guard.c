#include "sensors/fork_guard.h"

#include "base/clock.h"
#include "base/threads.h"

#include <unistd.h>

/* The age at which the poller, too, takes a call for hung. No fork waits for that call again. */
#define CALL_PATIENCE_NS (2 * NS_PER_S)
/* Other calls wait no longer for a fork that is held up, so that other devices get no gap. */
#define FORK_PATIENCE_NS (400 * NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static unsigned call_count, fork_count;
static int64_t newest_call_ns, newest_fork_ns;
static unsigned generation; /* rises when the calls under way are given up */
static unsigned depth;

static _Thread_local bool is_exempt; /* its forks do not wait */
static _Thread_local unsigned call_generation;

/* A thread that was cancelled in its wait would keep the lock. */
static void await_change(int64_t deadline_ns)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    condition_wait_until(&changed, &lock, deadline_ns);
    pthread_setcancelstate(cancel_state, NULL);
}

static void before_fork(void)
{
    if (is_exempt)
        return;
    pthread_mutex_lock(&lock);
    fork_count++;
    newest_fork_ns = monotonic_ns();
    int64_t deadline_ns = newest_call_ns + CALL_PATIENCE_NS;
    while (call_count > 0 && monotonic_ns() < deadline_ns)
        await_change(deadline_ns);
    generation++;
    call_count = 0;
}

static void in_parent(void)
{
    if (is_exempt)
        return;
    fork_count--;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    condition_init(&changed);
    call_count = fork_count = 0;
    depth++;
    generation++;
}

static void install_hooks(void)
{
    condition_init(&changed);
    pthread_atfork(before_fork, in_parent, in_child);
}

void fork_guard_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_hooks);
}

unsigned fork_guard_depth(void)
{
    return depth;
}

void fork_guard_enter(void)
{
    /* NVML itself forks, to load the kernel's module, and so may a signal handler. */
    is_exempt = true;
    pthread_mutex_lock(&lock);
    while (fork_count > 0 && monotonic_ns() < newest_fork_ns + FORK_PATIENCE_NS)
        await_change(newest_fork_ns + FORK_PATIENCE_NS);
    call_count++;
    call_generation = generation;
    newest_call_ns = monotonic_ns();
    pthread_mutex_unlock(&lock);
}

void fork_guard_leave(void)
{
    pthread_mutex_lock(&lock);
    if (call_generation == generation && --call_count == 0)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    is_exempt = false;
}

pid_t fork_to_exec(void)
{
    is_exempt = true;
    pid_t pid = fork();
    is_exempt = false;
    return pid;
}
