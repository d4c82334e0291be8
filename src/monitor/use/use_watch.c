#include "monitor/use/use_watch.h"

#include "base/clock.h"
#include "base/threads.h"
#include "monitor/sampling/schedule.h"
#include "monitor/use/use_reader.h"

#include <stdlib.h>

#define STEP_NS NS_PER_S
/* By then the command exists, and is known as the job's even if it ends before the next look. */
#define FIRST_LOOK_NS (100 * NS_PER_MS)
/* Each of the two readings may take 0.015% of a core. It is made less often if it costs more. */
#define STEP_PER_CPU_TIME 6667
#define LONGEST_GPU_STEP_NS (DRIVER_MEMORY_NS - 2 * STEP_NS)
/* A slow driver is left to its power readings for 98% of the time. */
#define STEP_PER_DRIVER_TIME 50
/* Judgements: longer than a busy machine delays a reading; short enough to add to start and end. */
#define LEASE_SLACK_NS (2 * NS_PER_S)
#define PATIENCE_NS (200 * NS_PER_MS)

/* The CPUs, or one GPU. */
struct watched {
    int channel_index;
    struct ring *ring;
    uint64_t cursor;
    struct driver *driver;
    void *device;
    struct gpu_use_state state;
    const char *obstacle;
    bool obstacle_noted;
};

struct use_watch {
    struct use_reader reader; /* the thread's alone */
    struct shared_segment *segment;
    struct use_author self;
    int64_t job_key;
    bool has_live_results;

    pthread_mutex_t lock; /* once it is stopping, the thread touches no ring and no driver */
    pthread_cond_t changed;
    pthread_t thread;
    bool running, stopping, orphaned;
    bool before_job, has_cpus;
    uint64_t requests, served;
    int64_t next_cpus_ns, next_gpus_ns, first_look_ns;
    struct driver *in_call;
    LIST(struct watched) devices; /* the CPUs first */
};

static void destroy(struct use_watch *watch)
{
    use_reader_free(&watch->reader);
    free(watch->devices.items);
    pthread_cond_destroy(&watch->changed);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

static int64_t cpu_time_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t step_for_cost_ns(int64_t cpu_before_ns)
{
    return later_ns(STEP_NS, (cpu_time_ns() - cpu_before_ns) * STEP_PER_CPU_TIME);
}

/* These are called with the lock held, and hold it except over the reading itself. */

/* Takes or keeps the reading of a device, up to just after its next one is due. */
static bool lease(struct use_watch *watch, size_t index, int64_t due_ns)
{
    return !watch->stopping && ring_lease(watch->devices.items[index].ring, watch->self.id,
                                          monotonic_ns(), due_ns + LEASE_SLACK_NS);
}

static void read_cpus(struct use_watch *watch)
{
    watch->next_cpus_ns = monotonic_ns() + STEP_NS;
    if (!lease(watch, 0, watch->next_cpus_ns))
        return;
    watch->reader.members.seeks_orphans = watch->has_cpus;
    pthread_mutex_unlock(&watch->lock);
    int64_t cpu_before_ns = cpu_time_ns();
    struct use use;
    bool is_first = watch->reader.cpus_read_ns == 0;
    bool is_read = use_reader_read_cpus(&watch->reader, &use);
    int64_t step_ns = step_for_cost_ns(cpu_before_ns);
    /* Results go by the newest reading, which holds for 10 s or twice its length. */
    if (watch->has_live_results)
        step_ns = earlier_ns(
            step_ns, is_first ? STEP_NS : later_ns(LONGEST_GPU_STEP_NS, 3 * use.length_ns / 2));
    pthread_mutex_lock(&watch->lock);
    watch->next_cpus_ns = monotonic_ns() + step_ns;
    if (lease(watch, 0, watch->next_cpus_ns) && is_read && watch->has_cpus)
        use_ring_write(watch->devices.items[0].ring, watch->self, &use);
}

static void look_for_command(struct use_watch *watch)
{
    watch->first_look_ns = INT64_MAX;
    pthread_mutex_unlock(&watch->lock);
    members_refresh(&watch->reader.members);
    pthread_mutex_lock(&watch->lock);
}

static void read_gpu(struct use_watch *watch, size_t index, bool flush)
{
    struct watched gpu = watch->devices.items[index];
    const struct source *source = gpu.driver->source;
    watch->in_call = gpu.driver;
    pthread_mutex_unlock(&watch->lock);
    int64_t began_ns = monotonic_ns();
    bool is_read = use_reader_ask(&watch->reader, source, gpu.device);
    pause_after_slow_read(began_ns);
    pthread_mutex_lock(&watch->lock);
    watch->in_call = NULL;
    if (!is_read || watch->stopping)
        return;
    watch->devices.items[index].obstacle = watch->reader.device.obstacle;
    bool before_job = watch->before_job;
    pthread_mutex_unlock(&watch->lock);
    struct use ready[2];
    size_t count = use_reader_take(&watch->reader, &gpu.state, before_job, flush, ready);
    pthread_mutex_lock(&watch->lock);
    watch->devices.items[index].state = gpu.state;
    for (size_t i = 0; i < count && !watch->stopping; i++)
        if (ready[i].length_ns > 0)
            use_ring_write(gpu.ring, watch->self, &ready[i]);
}

static void read_gpus(struct use_watch *watch, bool flush)
{
    int64_t began_ns = monotonic_ns();
    int64_t cpu_before_ns = cpu_time_ns();
    gpu_users_begin_round(&watch->reader.users, &watch->reader.members);
    for (size_t i = 1; i < watch->devices.count; i++)
        if (lease(watch, i, monotonic_ns()))
            read_gpu(watch, i, flush);
    int64_t now_ns = monotonic_ns();
    watch->next_gpus_ns =
        now_ns + later_ns(earlier_ns(step_for_cost_ns(cpu_before_ns), LONGEST_GPU_STEP_NS),
                          (now_ns - began_ns) * STEP_PER_DRIVER_TIME);
    for (size_t i = 1; i < watch->devices.count; i++)
        lease(watch, i, watch->next_gpus_ns);
}

static void *watch_use(void *argument)
{
    struct use_watch *watch = argument;
    pthread_setname_np(pthread_self(), "joules-use");
    pthread_mutex_lock(&watch->lock);
    while (!watch->stopping) {
        uint64_t requests = watch->requests;
        bool requested = requests > watch->served;
        int64_t now_ns = monotonic_ns();
        if (requested || now_ns >= watch->next_cpus_ns)
            read_cpus(watch);
        if (now_ns >= watch->first_look_ns)
            look_for_command(watch);
        if (requested || now_ns >= watch->next_gpus_ns)
            read_gpus(watch, requested);
        watch->served = requests;
        pthread_cond_broadcast(&watch->changed);
        int64_t wake_ns =
            schedule_shared_wake_ns(watch->next_cpus_ns, watch->next_gpus_ns, STEP_NS);
        if (watch->requests == requests && !watch->stopping)
            condition_wait_until(&watch->changed, &watch->lock,
                                 earlier_ns(wake_ns, watch->first_look_ns));
    }
    watch->running = false;
    bool orphaned = watch->orphaned;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
    if (orphaned)
        destroy(watch);
    return NULL;
}

static bool add_device(struct use_watch *watch, const char *uid, struct watched device)
{
    device.ring = use_ring_open(watch->segment, (uint64_t)watch->job_key, uid);
    return device.ring && LIST_APPEND(&watch->devices, device);
}

struct use_watch *use_watch_new(const struct job_processes *processes, const char *run_variable,
                                struct shared_segment *segment, struct use_author self)
{
    struct use_watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (struct use_watch){
        .segment = segment,
        .self = self,
        /* Other ranks may have begun. */
        .before_job = processes->start_later && !rank_variable(0) && !getenv(JOB_VARIABLE),
        .has_live_results = !processes->start_later,
        .first_look_ns = INT64_MAX,
    };
    use_reader_init(&watch->reader, processes, run_variable);
    watch->job_key = job_identity_key(&watch->reader.members.job);
    pthread_mutex_init(&watch->lock, NULL);
    condition_init(&watch->changed);
    if (add_device(watch, "cpus", (struct watched){.channel_index = NO_CHANNEL}))
        return watch;
    destroy(watch);
    return NULL;
}

void use_watch_add(struct use_watch *watch, int channel_index, const struct inventory_entry *entry)
{
    const struct channel *channel = &entry->sensor->channel;
    if (!watch || !channel->quantities)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->has_cpus |= channel->kind == KIND_CPU || channel->kind == KIND_MEMORY;
    if (channel->kind == KIND_GPU && entry->driver->source->read_use)
        add_device(watch, channel->uid,
                   (struct watched){channel_index, .driver = entry->driver,
                                    .device = entry->sensor->device});
    pthread_mutex_unlock(&watch->lock);
}

int64_t use_watch_job_key(const struct use_watch *watch)
{
    return watch ? watch->job_key : 0;
}

void use_watch_start(struct use_watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->requests++;
    watch->running = start_quiet_thread(&watch->thread, watch_use, watch);
    pthread_mutex_unlock(&watch->lock);
}

void use_watch_begin_job(struct use_watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->before_job = false;
    watch->first_look_ns = monotonic_ns() + FIRST_LOOK_NS;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
}

void use_watch_request(struct use_watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->requests++;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
}

void use_watch_await(struct use_watch *watch)
{
    if (!watch)
        return;
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    pthread_mutex_lock(&watch->lock);
    while (watch->running && watch->served < watch->requests && monotonic_ns() < deadline_ns)
        condition_wait_until(&watch->changed, &watch->lock, deadline_ns);
    pthread_mutex_unlock(&watch->lock);
}

static void note_obstacle(struct watched *gpu, struct sink sink)
{
    struct error text;
    fail(&text, "The job's share is unknown: %s. The energy is the whole GPU's.", gpu->obstacle);
    emit_note(sink, gpu->channel_index, NOTE_SHARE_UNKNOWN, text.message);
    gpu->obstacle_noted = true;
}

void use_watch_drain(struct use_watch *watch, struct sink sink, struct sink unrecorded)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->devices.count; i++) {
        struct watched *device = &watch->devices.items[i];
        struct use_author author;
        for (struct use use; use_ring_read(device->ring, &device->cursor, &author, &use);) {
            bool is_recorded = author.id != watch->self.id && author.run_tag != 0 &&
                               author.run_tag == watch->self.run_tag;
            emit_use(is_recorded ? unrecorded : sink, device->channel_index, &use);
        }
        if (device->obstacle && !device->obstacle_noted)
            note_obstacle(device, sink);
    }
    pthread_mutex_unlock(&watch->lock);
}

void use_watch_stop(struct use_watch *watch)
{
    if (!watch)
        return;
    int64_t deadline_ns = monotonic_ns() + PATIENCE_NS / 2;
    pthread_mutex_lock(&watch->lock);
    bool must_end = watch->running && !watch->stopping;
    watch->stopping = true;
    for (size_t i = 0; must_end && i < watch->devices.count; i++)
        ring_release(watch->devices.items[i].ring, watch->self.id);
    pthread_cond_broadcast(&watch->changed);
    while (must_end && watch->running && monotonic_ns() < deadline_ns)
        condition_wait_until(&watch->changed, &watch->lock, deadline_ns);
    if (must_end && watch->in_call)
        watch->in_call->hung = true;
    if (must_end && watch->running)
        pthread_detach(watch->thread);
    else if (must_end)
        pthread_join(watch->thread, NULL);
    pthread_mutex_unlock(&watch->lock);
}

void use_watch_free(struct use_watch *watch)
{
    if (!watch)
        return;
    use_watch_stop(watch);
    pthread_mutex_lock(&watch->lock);
    bool orphaned = watch->orphaned = watch->running; /* so the thread frees it */
    pthread_mutex_unlock(&watch->lock);
    if (!orphaned)
        destroy(watch);
}
