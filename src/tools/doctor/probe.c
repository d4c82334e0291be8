#include "tools/doctor/probe.h"

#include "base/clock.h"
#include "base/threads.h"
#include "sensors/selection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A read that is still running at the end is hung once it has taken this long, */
#define GRACE_S 3.0
/* plus this many times the slowest before it: status takes seven calls to power's one. */
#define SLOWER_THAN_USUAL 8
#define MOST_PATIENCE_S 15.0
#define PROGRESS_STEP_S 0.1

static const double phase_ends_s[PHASE_COUNT] = {4, 7, 10};

/* A worker that hangs is left with this, so it shares nothing else that will be freed. */
struct probe_thread {
    pthread_t thread;
    const struct source *source;
    struct sensor sensor;
    pthread_mutex_t lock; /* over all that follows */
    struct probe probe;
    int64_t start_ns, read_began_ns;
    double slowest_s;
    bool done, abandoned;
};

static enum phase phase_at(double elapsed_s)
{
    enum phase phase = PHASE_BEFORE;
    while (phase < PHASE_AFTER && elapsed_s >= phase_ends_s[phase])
        phase++;
    return phase;
}

static void take_reading(struct probe_thread *worker, unsigned wanted, enum phase phase)
{
    wanted &= worker->sensor.channel.quantities;
    pthread_mutex_lock(&worker->lock);
    bool abandoned = worker->abandoned;
    int64_t began_ns = worker->read_began_ns = monotonic_ns();
    pthread_mutex_unlock(&worker->lock);
    if (abandoned || !wanted)
        return;

    struct probe_reading reading = {.phase = phase};
    const char *cause = worker->source->read(worker->sensor.device, wanted, &reading.sample);
    int64_t ended_ns = monotonic_ns();
    reading.sample.time_ns = began_ns + (ended_ns - began_ns) / 2;
    reading.failed = cause != NULL;
    reading.took_s = ns_to_s(ended_ns - began_ns);

    pthread_mutex_lock(&worker->lock);
    struct probe_reading *slot = worker->abandoned ? NULL : LIST_ADD(&worker->probe.readings);
    if (slot)
        *slot = reading;
    worker->slowest_s = fmax(worker->slowest_s, reading.took_s);
    if (cause && !worker->probe.cause.message[0])
        COPY_STRING(worker->probe.cause.message, cause);
    pthread_mutex_unlock(&worker->lock);
}

static void *work(void *self)
{
    struct probe_thread *worker = self;
    const int64_t step_ns = s_to_ns(fmax(RAPID_STEP_S, worker->sensor.min_step_s));
    const int64_t end_ns = worker->start_ns + s_to_ns(phase_ends_s[PHASE_AFTER]);
    double gentle_due_s = 0;
    for (int64_t now_ns = monotonic_ns();; now_ns = monotonic_ns()) {
        double elapsed_s = ns_to_s(now_ns - worker->start_ns);
        enum phase phase = phase_at(elapsed_s);
        bool gentle_due = elapsed_s >= gentle_due_s;
        take_reading(worker, BIT(POWER_W), phase);
        if (gentle_due || phase == PHASE_RAPID)
            take_reading(worker, BIT(COUNTER_J), phase);
        if (phase == PHASE_RAPID)
            take_reading(worker, BIT(INSTANT_POWER_W), phase);
        if (gentle_due && now_ns < end_ns) {
            take_reading(worker, STATUS_QUANTITIES, phase);
            gentle_due_s = (floor(elapsed_s / GENTLE_STEP_S) + 1) * GENTLE_STEP_S;
        }
        if (now_ns >= end_ns)
            break;
        sleep_until_ns(earlier_ns(now_ns + step_ns, end_ns));
    }
    pthread_mutex_lock(&worker->lock);
    worker->done = true;
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static struct probe_thread *start_worker(const struct probe *probe, int64_t start_ns)
{
    struct probe_thread *worker = calloc(1, sizeof *worker);
    if (!worker)
        return NULL;
    worker->source = probe->entry->driver->source;
    worker->sensor = *probe->entry->sensor;
    worker->probe = *probe;
    worker->start_ns = start_ns;
    pthread_mutex_init(&worker->lock, NULL);
    if (start_quiet_thread(&worker->thread, work, worker))
        return worker;
    free(worker);
    return NULL;
}

/* Past the end, those that are left are given up on once none has moved on for too long. */
static bool all_done(struct probe_thread *const *workers, size_t count, bool past_end)
{
    bool done = true;
    int64_t moved_ns = 0;
    double slowest_s = 0;
    for (size_t i = 0; i < count; i++) {
        if (!workers[i])
            continue;
        pthread_mutex_lock(&workers[i]->lock);
        done &= workers[i]->done;
        moved_ns = later_ns(moved_ns, workers[i]->read_began_ns);
        slowest_s = fmax(slowest_s, workers[i]->done ? 0 : workers[i]->slowest_s);
        pthread_mutex_unlock(&workers[i]->lock);
    }
    double patience_s = GRACE_S + fmin(SLOWER_THAN_USUAL * slowest_s, MOST_PATIENCE_S);
    return done || (past_end && ns_to_s(monotonic_ns() - moved_ns) > patience_s);
}

static void await_workers(struct probe_thread *const *workers, size_t count, int64_t start_ns,
                          struct probe_progress progress)
{
    const double length_s = phase_ends_s[PHASE_AFTER];
    for (double elapsed_s = 0; !all_done(workers, count, elapsed_s > length_s);) {
        progress.show(progress.self, phase_at(elapsed_s), fmin(elapsed_s / length_s, 1));
        sleep_until_ns(monotonic_ns() + s_to_ns(PROGRESS_STEP_S));
        elapsed_s = ns_to_s(monotonic_ns() - start_ns);
    }
}

static void collect(struct probe_thread *worker, struct probe *probe)
{
    pthread_mutex_lock(&worker->lock);
    *probe = worker->probe;
    bool hung = worker->abandoned = !worker->done;
    if (hung)
        probe->hung_s = ns_to_s(monotonic_ns() - worker->read_began_ns);
    pthread_mutex_unlock(&worker->lock);
    if (hung) {
        probe->entry->driver->hung = true;
        pthread_detach(worker->thread);
        return;
    }
    pthread_join(worker->thread, NULL);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

static bool list_probes(struct probes *probes, const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->entries.count && probes->list.count < MAX_CHANNELS; i++) {
        if (!inventory->entries.items[i].selected)
            continue;
        struct probe *probe = LIST_ADD(&probes->list);
        if (!probe)
            return false;
        probe->entry = &inventory->entries.items[i];
        const struct inventory_entry *parent = parent_entry(inventory, probe->entry);
        probe->is_part_of_cpu = parent && parent->sensor->channel.kind == KIND_CPU;
    }
    return true;
}

bool probes_run(struct probes *probes, struct inventory *inventory, struct probe_progress progress,
                struct error *error)
{
    *probes = (struct probes){.start_ns = monotonic_ns()};
    if (!list_probes(probes, inventory))
        return fail_out_of_memory(error);

    struct probe_thread *workers[MAX_CHANNELS] = {0};
    bool started = true;
    for (size_t i = 0; started && i < probes->list.count; i++) {
        const struct probe *probe = &probes->list.items[i];
        if (!is_testable(&probe->entry->sensor->channel))
            continue;
        workers[i] = start_worker(probe, probes->start_ns);
        if (!workers[i])
            started = fail(error, "cannot start a thread: %s", strerror(errno));
    }
    if (started)
        await_workers(workers, probes->list.count, probes->start_ns, progress);
    int64_t end_ns = probes->start_ns + s_to_ns(phase_ends_s[PHASE_AFTER]);
    probes->stop_ns = earlier_ns(monotonic_ns(), end_ns);
    for (size_t i = 0; i < probes->list.count; i++)
        if (workers[i])
            collect(workers[i], &probes->list.items[i]);
    return started;
}

void probes_free(struct probes *probes)
{
    for (size_t i = 0; i < probes->list.count; i++)
        free(probes->list.items[i].readings.items);
    free(probes->list.items);
    *probes = (struct probes){0};
}
