#include "monitor/state.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

#define LONG_RUN_NS (500 * NS_PER_MS)
#define MAX_SETTLE_S 0.25
#define READING_PATIENCE_NS (450 * NS_PER_MS)
#define RELAY_PATIENCE_NS NS_PER_S

void monitor_start(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    collect(monitor);
    monitor->start_ns = monotonic_ns();
    emit_start(collector_sink(monitor), monitor->start_ns);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_cancel(struct monitor *monitor)
{
    monitor->start_ns = 0;
}

void monitor_add_note(struct monitor *monitor, enum note_code code, const char *text)
{
    pthread_mutex_lock(&monitor->lock);
    emit_note(collector_sink(monitor), NO_CHANNEL, code, text);
    pthread_mutex_unlock(&monitor->lock);
}

static void read_everything(struct monitor *monitor, int64_t since_ns)
{
    if (monitor->threaded)
        poller_await_full(monitor->poller, since_ns, READING_PATIENCE_NS);
    else
        poller_read_now(monitor->poller, true);
}

/* One more update must come, and a reading describes the time before its update. */
static int64_t settle_ns(const struct monitor *monitor)
{
    double settle_s = 0;
    for (size_t i = 0; i < monitor_channel_count(monitor); i++)
        settle_s = fmax(settle_s, 1.5 * channel_period_s(monitor_channel(monitor, i)));
    return s_to_ns(fmin(settle_s, MAX_SETTLE_S));
}

static void take_last_readings(struct monitor *monitor, enum settle settle)
{
    int64_t stop_ns = monitor->stop_ns;
    read_everything(monitor, stop_ns);
    if (settle == SETTLE_ALWAYS ||
        (settle == SETTLE_IF_LONG && stop_ns - monitor->start_ns > LONG_RUN_NS)) {
        sleep_until_ns(stop_ns + settle_ns(monitor));
        read_everything(monitor, stop_ns + settle_ns(monitor));
    }
}

static void end_stream(struct monitor *monitor, struct outcome outcome)
{
    pthread_mutex_lock(&monitor->lock);
    collect(monitor);
    emit_stop(collector_sink(monitor), monitor->stop_ns, outcome);
    analysis_finish(monitor->analysis);
    if (monitor->relay)
        relay_finish(monitor->relay, RELAY_PATIENCE_NS);
    pthread_mutex_unlock(&monitor->lock);

    struct error error;
    if (collect_and_write(monitor, &error))
        return;
    struct error text;
    fail(&text, "The recording is cut short: %s. These figures are whole.", error.message);
    pthread_mutex_lock(&monitor->lock);
    emit_note(analysis_sink(monitor->analysis), NO_CHANNEL, NOTE_RECORDING_FAILED, text.message);
    pthread_mutex_unlock(&monitor->lock);
}

static void release_outputs(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->output_lock);
    pthread_mutex_lock(&monitor->lock);
    if (monitor->start_ns)
        recorder_close(monitor->recorder);
    else
        recorder_discard(monitor->recorder);
    relay_close(monitor->relay);
    relay_host_close(monitor->host);
    board_close(monitor->board);
    monitor->recorder = NULL;
    monitor->relay = NULL;
    monitor->host = NULL;
    monitor->board = NULL;
    pthread_mutex_unlock(&monitor->lock);
    pthread_mutex_unlock(&monitor->output_lock);
}

void monitor_stop(struct monitor *monitor, struct outcome outcome, enum settle settle)
{
    if (is_inherited(monitor))
        return;
    pthread_mutex_lock(&monitor->control_lock);
    if (!monitor->stop_ns) {
        lanes_stop(&monitor->lanes);
        monitor->stop_ns = monotonic_ns();
        if (monitor->start_ns)
            take_last_readings(monitor, settle);
        end_collector(monitor);
        poller_stop(monitor->poller);
        if (monitor->host) {
            pthread_mutex_lock(&monitor->lock);
            relay_host_serve(monitor->host);
            pthread_mutex_unlock(&monitor->lock);
        }
        if (monitor->start_ns)
            end_stream(monitor, outcome);
        release_outputs(monitor);
    }
    pthread_mutex_unlock(&monitor->control_lock);
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    process_withdraw(monitor);
    /* In a forked child its locks may be held for ever, and its files are the parent's. */
    if (is_inherited(monitor))
        return;
    monitor_stop(monitor, (struct outcome){.exit_code = -1}, SETTLE_NEVER);
    poller_free(monitor->poller);
    inventory_close(&monitor->inventory);
    lanes_free(&monitor->lanes);
    analysis_free(monitor->analysis);
    channels_free(monitor);
    text_free(&monitor->meter_variable);
    free(monitor->batch.items);
    pthread_mutex_destroy(&monitor->control_lock);
    pthread_mutex_destroy(&monitor->output_lock);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor);
}

char *const *monitor_environment(const struct monitor *monitor)
{
    return monitor->environment;
}

const struct origin *monitor_origin(const struct monitor *monitor)
{
    return &monitor->origin;
}

size_t monitor_channel_count(const struct monitor *monitor)
{
    return monitor->table->channels.count;
}

const struct channel *monitor_channel(const struct monitor *monitor, size_t index)
{
    return &monitor->table->channels.items[index];
}

unsigned monitor_channels_revision(const struct monitor *monitor)
{
    return monitor->table->revision;
}
