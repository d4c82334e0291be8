/* What a monitor knows so far. */
#include "monitor/monitor.h"

#include "base/clock.h"
#include "monitor/collector.h"
#include "monitor/windows/windows.h"

#define FINAL_PATIENCE_NS (2500 * NS_PER_MS)
#define FINAL_LOOK_NS (20 * NS_PER_MS)
/* With no threads, each look reads the counter. */
#define EDGE_LOOK_NS (300 * NS_PER_MS)

static void lock_up_to_date(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    collect(monitor);
}

int64_t monitor_start_ns(const struct monitor *monitor)
{
    return monitor->start_ns;
}

int64_t monitor_now_ns(const struct monitor *monitor)
{
    int64_t stop_ns = monitor->stop_ns;
    return stop_ns ? stop_ns : monotonic_ns();
}

struct sample monitor_latest(struct monitor *monitor, size_t index)
{
    lock_up_to_date(monitor);
    struct sample sample = analysis_latest(monitor->analysis, (int)index);
    pthread_mutex_unlock(&monitor->lock);
    return sample;
}

bool monitor_is_final(struct monitor *monitor, int64_t time_ns)
{
    lock_up_to_date(monitor);
    bool final = analysis_is_final(monitor->analysis, time_ns);
    pthread_mutex_unlock(&monitor->lock);
    return final;
}

void monitor_await_final(struct monitor *monitor, int64_t time_ns)
{
    for (bool late = false; !late && !monitor_is_final(monitor, time_ns);) {
        int64_t now_ns = monotonic_ns();
        late = now_ns > time_ns + FINAL_PATIENCE_NS;
        if (!late)
            sleep_until_ns(now_ns + (monitor->threaded ? FINAL_LOOK_NS : EDGE_LOOK_NS));
        if (!monitor->threaded)
            sample_at_edge(monitor, false);
    }
}

bool monitor_summarise(struct monitor *monitor, struct summary *summary)
{
    if (!monitor->threaded)
        sample_at_edge(monitor, false);
    lock_up_to_date(monitor);
    bool summarised = analysis_summarise(monitor->analysis, monitor_now_ns(monitor), summary);
    pthread_mutex_unlock(&monitor->lock);
    return summarised;
}

bool monitor_summarise_window(struct monitor *monitor, struct mark mark, struct summary *summary)
{
    if (!monitor->threaded)
        sample_at_edge(monitor, false);
    mark.type = MARK_END;
    mark.end_ns = earlier_ns(mark.end_ns, monitor_now_ns(monitor));
    mark.begin_ns = earlier_ns(mark.begin_ns, mark.end_ns);
    lock_up_to_date(monitor);
    bool summarised = analysis_summarise_window(monitor->analysis, &mark, summary);
    pthread_mutex_unlock(&monitor->lock);
    return summarised;
}

bool monitor_summarise_between(struct monitor *monitor, int64_t begin_ns, int64_t end_ns,
                               struct summary *summary)
{
    struct mark mark = {.channels = monitor->table->all, .begin_ns = begin_ns, .end_ns = end_ns};
    return monitor_summarise_window(monitor, mark, summary);
}
