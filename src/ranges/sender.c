/*
 * A mark is sent at once, since a process may end by _exit(), exec() or a signal. While marks come
 * too fast for a system call each, or for the run, a thread sends them in batches.
 */
#include "ranges/sender.h"

#include "base/clock.h"
#include "base/threads.h"
#include "monitor/ipc/job.h"
#include "monitor/ipc/relay_client.h"
#include "ranges/entry.h"

#include <sys/syscall.h>
#include <unistd.h>

#define TICK_NS (100 * NS_PER_MS)
/* Marks in a tick: batches begin above the first, and end below the second. */
#define BUSY_MARK_COUNT 100
#define QUIET_MARK_COUNT 20
#define EXIT_PATIENCE_NS NS_PER_S

enum sender_state {
    SENDER_UNOPENED,
    SENDER_DIRECT,
    SENDER_BATCHING,
    SENDER_CLOSED,
};

struct sender {
    struct thread_buffers buffers;
    _Atomic bool noted_skipped;

    pthread_mutex_t lock;
    _Atomic enum sender_state state; /* may be read without the lock */
    struct relay_client *relay;
    int64_t tick_end_ns;
    int64_t mark_count; /* in this tick */
    int cancel_state;   /* of the thread that has the lock */
};

static struct sender sender = {.lock = PTHREAD_MUTEX_INITIALIZER};
static unsigned generation; /* rises in the child of each fork */
static _Thread_local int32_t thread_id;

/* The parent's buffers are left as they are, since open windows point into them. */
static void begin_child(void)
{
    sender = (struct sender){.lock = PTHREAD_MUTEX_INITIALIZER};
    generation++;
    thread_id = 0;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, begin_child);
}

/* A thread that was cancelled in send() would keep the lock. */
static void lock(void)
{
    pthread_mutex_lock(&sender.lock);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &sender.cancel_state);
}

static void unlock(void)
{
    int cancel_state = sender.cancel_state;
    pthread_mutex_unlock(&sender.lock);
    pthread_setcancelstate(cancel_state, NULL);
}

static bool is_open(void)
{
    enum sender_state state = sender.state;
    return state == SENDER_DIRECT || state == SENDER_BATCHING;
}

static void promise_nothing_is_held_back(void)
{
    emit_stop(relay_sink(sender.relay), 0, (struct outcome){0});
}

static void hold_marks_back(void)
{
    sender.state = SENDER_BATCHING;
    emit_start(relay_sink(sender.relay), monotonic_ns());
}

static void connect_to_run(void)
{
    uint64_t run_id = enclosing_run().id;
    sender.relay = run_id ? relay_connect(run_id) : NULL;
    sender.state = sender.relay ? SENDER_DIRECT : SENDER_CLOSED;
    if (!sender.relay)
        return;
    emit_origin(relay_sink(sender.relay), &(struct origin){.rank = -1});
    emit_note(relay_sink(sender.relay), NO_CHANNEL, NOTE_RANGES_QUEUED,
              "A range marks when work was queued. Unless the program waits for the GPU before a "
              "range ends, the GPU may do that work later, and its energy goes to a later range.");
    promise_nothing_is_held_back();
}

static bool open_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (sender.state == SENDER_UNOPENED) {
        pthread_once(&once, watch_for_forks);
        lock();
        if (sender.state == SENDER_UNOPENED)
            connect_to_run();
        unlock();
    }
    return is_open();
}

static void count_and_relay(void *self, const struct event *event)
{
    (void)self;
    if (event->type == EVENT_MARK)
        sender.mark_count += event->mark->type == MARK_BIN ? 2 * event->mark->count : 1;
    emit_event(relay_sink(sender.relay), event);
}

static void take_marks(void)
{
    thread_buffers_drain(&sender.buffers, (struct sink){count_and_relay, NULL});
}

static void send_by(int64_t deadline_ns)
{
    if (!relay_send(sender.relay, deadline_ns))
        sender.state = SENDER_CLOSED;
}

static void send_batch(void)
{
    sender.mark_count = 0;
    take_marks();
    send_by(monotonic_ns() + TICK_NS);
    if (sender.state != SENDER_BATCHING || sender.mark_count >= QUIET_MARK_COUNT ||
        relay_has_unsent(sender.relay))
        return;
    /* In this order, a mark is either taken here or sent by the thread that made it. */
    sender.state = SENDER_DIRECT;
    take_marks();
    promise_nothing_is_held_back();
    send_by(0);
    /* The last batch may have filled the socket, and no other thread would send the rest. */
    if (sender.state == SENDER_DIRECT && relay_has_unsent(sender.relay))
        hold_marks_back();
}

/* It ends when ranges slow down, so it cannot keep alive a process whose own threads have ended. */
static void *send_batches(void *unused)
{
    enter_library();
    for (bool batching = true; batching;) {
        sleep_until_ns(monotonic_ns() + TICK_NS);
        lock();
        if (sender.state == SENDER_BATCHING)
            send_batch();
        batching = sender.state == SENDER_BATCHING;
        unlock();
    }
    leave_library();
    return unused;
}

static void begin_batches(void)
{
    pthread_t thread;
    sender.mark_count = 0;
    if (!start_quiet_thread(&thread, send_batches, NULL))
        return;
    pthread_detach(thread);
    hold_marks_back();
}

static void send_unless_batching(int64_t now_ns)
{
    if (sender.state != SENDER_DIRECT)
        return;
    lock();
    if (sender.state == SENDER_DIRECT) {
        if (now_ns >= sender.tick_end_ns) {
            sender.tick_end_ns = now_ns + TICK_NS;
            sender.mark_count = 0;
        }
        take_marks();
        if (sender.mark_count > BUSY_MARK_COUNT)
            begin_batches();
        send_by(0);
        if (sender.state == SENDER_DIRECT && relay_has_unsent(sender.relay))
            begin_batches();
    }
    unlock();
}

/* It runs after the program's atexit() functions, which may still end ranges. */
__attribute__((destructor)) static void close_at_exit(void)
{
    if (!is_open() || !enter_library())
        return;
    int64_t deadline_ns = monotonic_ns() + EXIT_PATIENCE_NS;
    if (mutex_wait_unlocked(&sender.lock, deadline_ns) &&
        thread_buffers_wait_unlocked(&sender.buffers, deadline_ns)) {
        lock();
        sender.state = SENDER_CLOSED;
        take_marks();
        emit_stop(relay_sink(sender.relay), monotonic_ns(), (struct outcome){0});
        relay_finish(sender.relay, EXIT_PATIENCE_NS);
        unlock();
    }
    leave_library();
}

void sender_begin(struct window *window, const char *name, const char *parent, bool is_of_thread)
{
    static const struct channel_set unknown_channels;
    window->buffer = NULL;
    if (!open_once())
        return;
    if (thread_id == 0)
        thread_id = (int32_t)syscall(SYS_gettid); /* glibc has gettid() only since 2.30 */
    struct window_start start = {name, &unknown_channels, parent,
                                 .thread_id = is_of_thread ? thread_id : 0};
    window->generation = generation;
    if (window_begin(window, &sender.buffers, &start))
        send_unless_batching(window->mark.begin_ns);
    else
        sender_note_skipped("Memory ran out, so some ranges are missing.");
}

void sender_end(struct window *window)
{
    if (window->buffer && window->generation == generation && window_end(window, 0))
        send_unless_batching(window->mark.end_ns);
}

void sender_note_skipped(const char *reason)
{
    if (!open_once() || atomic_exchange(&sender.noted_skipped, true))
        return;
    lock();
    emit_note(relay_sink(sender.relay), NO_CHANNEL, NOTE_RANGES_SKIPPED, reason);
    send_by(0);
    unlock();
}
