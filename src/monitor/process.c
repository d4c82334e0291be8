#include "monitor/state.h"

#include "base/clock.h"
#include "base/quiet.h"

#include <stdlib.h>

#define SEND_PATIENCE_NS (100 * NS_PER_MS)
/* Longer than another thread takes to stop a monitor. */
#define EXIT_PATIENCE_NS (2 * NS_PER_S)

/* What a forked child has in place of the monitor that it inherited. */
struct fork_stub {
    unsigned generation;
    struct lanes lanes;
    struct relay *relay;
};

_Atomic unsigned process_generation;

static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static struct monitor *enrolled;

/* Nothing is locked before a fork, so that a fork never waits for joules. */
static void begin_child(void)
{
    process_generation++;
    process_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    enrolled = NULL;
}

/* A lock never comes free if exit() interrupted its holder, or its holder's driver call hangs. */
static bool can_stop(struct monitor *monitor, int64_t deadline_ns)
{
    return comes_free(&monitor->control_lock, deadline_ns) &&
           comes_free(&monitor->output_lock, deadline_ns) &&
           comes_free(&monitor->lock, deadline_ns) && lanes_come_free(&monitor->lanes, deadline_ns);
}

static void stop_enrolled(void)
{
    if (!comes_free(&process_lock, monotonic_ns() + EXIT_PATIENCE_NS))
        return;
    pthread_mutex_lock(&process_lock);
    for (struct monitor *monitor = enrolled; monitor; monitor = monitor->next)
        if (can_stop(monitor, monotonic_ns() + EXIT_PATIENCE_NS))
            monitor_stop(monitor, (struct outcome){.exit_code = -1}, SETTLE_NEVER);
    pthread_mutex_unlock(&process_lock);
}

static void install_hooks(void)
{
    pthread_atfork(NULL, NULL, begin_child);
    (void)atexit(stop_enrolled);
}

void process_enrol(struct monitor *monitor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_hooks);
    pthread_mutex_lock(&process_lock);
    monitor->next = enrolled;
    enrolled = monitor;
    pthread_mutex_unlock(&process_lock);
}

static struct fork_stub *own_stub(const struct monitor *monitor)
{
    return monitor->stub && monitor->stub->generation == process_generation ? monitor->stub : NULL;
}

void process_withdraw(struct monitor *monitor)
{
    pthread_mutex_lock(&process_lock);
    struct monitor **link = &enrolled;
    while (*link && *link != monitor)
        link = &(*link)->next;
    if (*link)
        *link = monitor->next;
    struct fork_stub *stub = own_stub(monitor);
    if (stub) {
        lanes_free(&stub->lanes);
        relay_close(stub->relay);
        free(stub);
        monitor->stub = NULL;
    }
    pthread_mutex_unlock(&process_lock);
}

static struct fork_stub *make_stub(const struct monitor *monitor)
{
    struct fork_stub *stub = calloc(1, sizeof *stub);
    if (!stub)
        return NULL;
    stub->generation = process_generation;
    stub->relay = monitor->parent.id ? relay_connect(monitor->parent.id) : NULL;
    if (stub->relay) {
        struct sink sink = relay_sink(stub->relay);
        emit_origin(sink, &monitor->origin);
        for (size_t i = 0; i < monitor_channel_count(monitor); i++)
            emit_channel(sink, (int)i, monitor_channel(monitor, i));
        /* Forked workers end by _exit(), so each mark is sent at once and none is held back. */
        emit_stop(sink, 0, (struct outcome){0});
    }
    return stub;
}

struct lanes *stub_lanes(struct monitor *monitor)
{
    pthread_mutex_lock(&process_lock);
    if (!own_stub(monitor))
        monitor->stub = make_stub(monitor);
    struct lanes *lanes = monitor->stub ? &monitor->stub->lanes : NULL;
    pthread_mutex_unlock(&process_lock);
    return lanes;
}

void stub_send(struct monitor *monitor)
{
    pthread_mutex_lock(&process_lock);
    struct fork_stub *stub = own_stub(monitor);
    if (stub && stub->relay) {
        lanes_drain(&stub->lanes, relay_sink(stub->relay));
        relay_send(stub->relay, monotonic_ns() + SEND_PATIENCE_NS);
    } else if (stub) {
        lanes_drain(&stub->lanes, (struct sink){0});
    }
    pthread_mutex_unlock(&process_lock);
}
