#include "monitor/sampling/schedule.h"

#include "base/clock.h"

#include <math.h>

#define SLOW_PERIOD_NS NS_PER_S
/* Sensors update every 100 ms or so, and polling faster than this gains nothing. */
#define INSTANT_PERIOD_NS (50 * NS_PER_MS)
/* An odd number, so that reads slide past the sensor's updates and show when those come. */
#define INSTANT_TICKS_PER_10_INTERVALS 19
/* Longer than it takes to replace a poller that has hung or died. */
#define MIN_MAX_STEP_S 1.5

/*
 * Status is a snapshot, so at a fixed step a periodic load can be seen in one phase alone. Each
 * step is one of these two at random: 1/φ and 2 − 1/φ times the mean. No period divides both.
 */
#define SHORT_STATUS_STEP 0.618034
#define LONG_STATUS_STEP 1.381966
/* Ticks up to this long fall on enough phases of a second. Between longer ones, status has its own.
 */
#define LONGEST_STATUS_TICK_NS (200 * NS_PER_MS)

/* Times on a grid let one wake-up serve every channel. */
static bool is_due(int64_t *next_ns, int64_t epoch_ns, int64_t period_ns, int64_t now_ns)
{
    int64_t following_ns = now_ns + period_ns - (now_ns - epoch_ns) % period_ns;
    bool due = now_ns >= *next_ns;
    *next_ns = due ? following_ns : earlier_ns(*next_ns, following_ns);
    return due;
}

static bool is_status_due(struct schedule *schedule, int64_t interval_ns, int64_t now_ns)
{
    if (now_ns < schedule->next_status_ns)
        return false;
    /* Knuth's MMIX generator, whose top bit is its best. */
    schedule->random =
        schedule->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    int64_t step_ns = (int64_t)((schedule->random >> 63 ? LONG_STATUS_STEP : SHORT_STATUS_STEP) *
                                (double)later_ns(SLOW_PERIOD_NS, interval_ns));
    bool is_behind = schedule->next_status_ns + step_ns <= now_ns;
    schedule->next_status_ns = (is_behind ? now_ns : schedule->next_status_ns) + step_ns;
    return true;
}

struct schedule schedule_new(int64_t epoch_ns, double min_step_s)
{
    return (struct schedule){.epoch_ns = epoch_ns, .min_step_ns = s_to_ns(min_step_s)};
}

unsigned schedule_take(struct schedule *schedule, const struct channel *channel,
                       struct demand demand, int64_t now_ns)
{
    bool has_instant = channel->quantities & BIT(INSTANT_POWER_W);
    bool instant = demand.instant && !(has_instant && demand.instant_forbidden);
    int64_t interval_ns = later_ns(demand.interval_ns, schedule->min_step_ns);
    int64_t tick_ns = interval_ns;
    if (instant && interval_ns / 2 >= later_ns(INSTANT_PERIOD_NS, schedule->min_step_ns))
        tick_ns = 10 * interval_ns / INSTANT_TICKS_PER_10_INTERVALS + 1; /* never just too early */
    if (!is_due(&schedule->next_tick_ns, schedule->epoch_ns, tick_ns, now_ns) && !demand.full)
        return 0;

    unsigned wanted = instant ? BIT(INSTANT_POWER_W) : 0;
    if (is_status_due(schedule, interval_ns, now_ns) || demand.full)
        wanted |= BIT(POWER_W) | STATUS_QUANTITIES;
    if (tick_ns > LONGEST_STATUS_TICK_NS && schedule->min_step_ns == 0 &&
        (channel->quantities & STATUS_QUANTITIES))
        schedule->next_tick_ns = earlier_ns(schedule->next_tick_ns, schedule->next_status_ns);
    if (is_due(&schedule->next_power_ns, schedule->epoch_ns, interval_ns, now_ns) || !has_instant)
        wanted |= BIT(POWER_W);
    if (channel_counter_is_fresh(channel))
        wanted |= BIT(COUNTER_J);
    if (is_due(&schedule->next_slow_ns, schedule->epoch_ns, SLOW_PERIOD_NS, now_ns) || demand.full)
        wanted |= BIT(POWER_W) | BIT(COUNTER_J);
    return wanted & channel->quantities;
}

int64_t schedule_shared_wake_ns(int64_t one_ns, int64_t other_ns, int64_t step_ns)
{
    int64_t first_ns = earlier_ns(one_ns, other_ns);
    int64_t last_ns = later_ns(one_ns, other_ns);
    /* Half a step is the least that brings any two with that step together. */
    return last_ns - first_ns <= step_ns / 2 ? last_ns : first_ns;
}

double schedule_max_step_s(const struct channel *channel, double interval_s, double min_step_s)
{
    return fmax(MIN_MAX_STEP_S, GAP_AFTER_INTERVALS *
                                    fmax(fmax(interval_s, min_step_s), channel_period_s(channel)));
}
