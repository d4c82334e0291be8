#include "tools/doctor/save.h"

#include "base/clock.h"
#include "formats/recording/recorder.h"
#include "monitor/ipc/job.h"
#include "monitor/sampling/schedule.h"

#define SLICE_NS (100 * NS_PER_MS)

static void emit_channels(struct sink sink, const struct probes *probes,
                          const struct diagnoses *diagnoses)
{
    for (size_t i = 0; i < probes->list.count; i++) {
        const struct probe *probe = &probes->list.items[i];
        const struct sensor *sensor = probe->entry->sensor;
        struct channel channel = sensor->channel;
        channel.max_step_s = schedule_max_step_s(&channel, RAPID_STEP_S, sensor->min_step_s);
        /* A counter with no power beside it is read more slowly here than in a run. */
        if (!(channel.quantities & BIT(POWER_W)))
            channel.max_step_s += GENTLE_STEP_S;
        emit_channel(sink, (int)i, &channel);
        emit_notes(sink, (int)i, &sensor->notes);
        emit_notes(sink, (int)i, &diagnoses->list.items[i].faults);
    }
}

/* Once every counter has had its first reading, so that the start is no gap. */
static int64_t find_start_ns(const struct probes *probes)
{
    int64_t start_ns = probes->start_ns;
    for (size_t i = 0; i < probes->list.count; i++) {
        const struct probe *probe = &probes->list.items[i];
        size_t first = 0;
        while (first < probe->readings.count &&
               !sample_has(&probe->readings.items[first].sample, COUNTER_J))
            first++;
        if (first < probe->readings.count && probe->readings.items[first].sample.time_ns > start_ns)
            start_ns = probe->readings.items[first].sample.time_ns;
    }
    return earlier_ns(start_ns, probes->stop_ns);
}

/* Slice by slice, since a stream's channels must keep in step. */
static void emit_readings(struct sink sink, const struct probes *probes)
{
    size_t next[MAX_CHANNELS] = {0};
    bool more = true;
    for (int64_t until_ns = probes->start_ns; more; until_ns += SLICE_NS) {
        more = false;
        for (size_t i = 0; i < probes->list.count; i++) {
            const struct probe *probe = &probes->list.items[i];
            for (; next[i] < probe->readings.count; next[i]++) {
                struct sample sample = probe->readings.items[next[i]].sample;
                if (sample.time_ns > until_ns)
                    break;
                sample_round(&sample);
                emit_sample(sink, (int)i, &sample);
            }
            more |= next[i] < probe->readings.count;
        }
    }
}

bool save_readings(const struct probes *probes, const struct diagnoses *diagnoses,
                   const struct notes *notes, const char *folder, struct error *error)
{
    static char *const command[] = {"joules", "doctor", NULL};
    struct origin origin = {0};
    identify_job(&origin);
    origin.command = command;
    struct recorder *recorder = recorder_open(folder, &origin, error);
    if (!recorder)
        return false;
    struct sink sink = recorder_sink(recorder);
    emit_origin(sink, &origin);
    emit_channels(sink, probes, diagnoses);
    emit_notes(sink, NO_CHANNEL, notes);
    emit_start(sink, find_start_ns(probes));
    emit_readings(sink, probes);
    emit_stop(sink, probes->stop_ns, (struct outcome){.exit_code = -1});
    recorder_stage(recorder);
    bool written = recorder_write(recorder, error);
    recorder_close(recorder);
    return written;
}
