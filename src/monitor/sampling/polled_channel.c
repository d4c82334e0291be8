#include "monitor/sampling/polled_channel.h"

#include "base/clock.h"
#include "formats/recording/format.h"

/* A read that took longer cannot say when its values were true, unless they all take that long. */
#define LONGEST_READ_NS NS_PER_S
#define LONGEST_FIRST_READ_NS (5 * NS_PER_S)
/* A full read makes up to three calls for energy, where the last read may have made one. */
#define SLOWER_THAN_USUAL 4

/* Well past its own timeout, so that a source has the chance to say what went wrong. */
static int64_t longest_slow_read_ns(const struct source *source)
{
    return s_to_ns(2 * source_read_timeout_s(source));
}

static bool took_too_long(const struct source *source, const struct read_times *earlier,
                          int64_t took_ns)
{
    if (earlier->whole_ns == 0)
        return took_ns > LONGEST_FIRST_READ_NS;
    int64_t usual_ns =
        earlier_ns(SLOWER_THAN_USUAL * earlier->energy_ns, longest_slow_read_ns(source));
    return took_ns > later_ns(LONGEST_READ_NS, usual_ns);
}

/* Status takes a call per quantity, so a slow driver is asked for a few in each round. */
static void read_status_round_robin(struct device_read *read, int64_t deadline_ns)
{
    enum quantity *next = &read->times.next_status;
    for (unsigned left = read->wanted & STATUS_QUANTITIES; left;) {
        unsigned wanted = left & BIT(*next);
        *next = (*next + 1) % QUANTITY_COUNT;
        if (!wanted)
            continue;
        read->source->read(read->device, wanted, &read->entry.sample);
        left &= ~wanted;
        if (monotonic_ns() > deadline_ns)
            return;
    }
}

/* Energy is read apart from status, whose calls can be slow, so that its time is exact. */
void read_device(struct device_read *read)
{
    struct sample *sample = &read->entry.sample;
    struct read_times *times = &read->times;
    unsigned energy = read->wanted & ENERGY_QUANTITIES;
    const char *cause = energy ? read->source->read(read->device, energy, sample) : NULL;
    /* The next read may overwrite the source's string. */
    COPY_STRING(read->failure.message, cause ? cause : "");
    int64_t now_ns = monotonic_ns();
    int64_t took_ns = now_ns - read->began_ns;
    /* A slow driver's counter may date from any moment of the read, which adds to its age. */
    bool is_slow = took_ns > SLOW_READ_NS && (times->energy_ns > SLOW_READ_NS || !times->whole_ns);
    sample->time_ns = is_slow && (energy & BIT(COUNTER_J)) ? now_ns : read->began_ns + took_ns / 2;
    if (took_too_long(read->source, times, took_ns))
        sample->present = 0;
    times->energy_ns = took_ns;
    if (read->wanted & STATUS_QUANTITIES) {
        if (read->source->call_per_quantity)
            read_status_round_robin(read, now_ns + SLOW_READ_NS);
        else
            read->source->read(read->device, read->wanted & STATUS_QUANTITIES, sample);
        now_ns = monotonic_ns();
    }
    times->earlier_whole_ns = times->whole_ns;
    times->whole_ns = later_ns(now_ns - read->began_ns, 1);
    sample_round(sample);
}

void polled_publish(struct polled *polled, const struct device_read *read)
{
    const struct sample *sample = &read->entry.sample;
    polled->times = read->times;
    if (polled->stalled_read_ns && polled->stalled_read_ns < read->began_ns) {
        polled->has_hung |= read->times.earlier_whole_ns > SLOWER_THAN_USUAL * read->times.whole_ns;
        polled->stalled_read_ns = 0;
    }
    if (*read->failure.message && !*polled->failure.message)
        polled->failure = read->failure;
    if (sample->present)
        ring_write(polled->ring, &read->entry);
    if (!(polled->channel.quantities & (BIT(POWER_W) | BIT(COUNTER_J)) & ~read->wanted))
        polled->ring->full_read_ns = later_ns(read->began_ns, sample->time_ns);
}

int64_t polled_cost_ns(const struct polled *polled)
{
    const struct read_times *times = &polled->times;
    return times->earlier_whole_ns ? earlier_ns(times->whole_ns, times->earlier_whole_ns)
                                   : times->whole_ns;
}

bool polled_is_stuck(const struct polled *polled, int64_t now_ns, int64_t patience_ns)
{
    return polled->reading_since_ns && now_ns - polled->reading_since_ns > patience_ns;
}

bool polled_is_hung(const struct polled *polled, int64_t now_ns, int64_t patience_ns)
{
    const struct read_times *times = &polled->times;
    int64_t usual_ns =
        later_ns(later_ns(times->whole_ns, times->earlier_whole_ns), polled->schedule.min_step_ns);
    usual_ns = times->whole_ns ? SLOWER_THAN_USUAL * usual_ns : FIRST_READING_PATIENCE_NS;
    return polled_is_stuck(
        polled, now_ns,
        later_ns(patience_ns, earlier_ns(usual_ns, longest_slow_read_ns(polled->driver->source))));
}

void polled_note_stall(struct polled *polled, int64_t now_ns, bool is_last_chance)
{
    polled->stalled_read_ns = polled->reading_since_ns;
    polled->has_hung |= is_last_chance || polled_is_stuck(polled, now_ns, LONGEST_FIRST_READ_NS);
}

void polled_emit_notes(struct polled *polled, struct sink notes, int channel_index)
{
    if (polled->has_hung && !polled->hang_noted)
        emit_note(notes, channel_index, NOTE_DRIVER_HUNG,
                  "The driver stopped answering, and the device was not read for as long as that "
                  "lasted. Look in the kernel log for a failed device.");
    if (*polled->failure.message && !polled->failure_noted) {
        struct error text;
        fail(&text, "A read failed: %s.", polled->failure.message);
        emit_note(notes, channel_index, NOTE_READ_FAILED, text.message);
    }
    polled->hang_noted = polled->has_hung;
    polled->failure_noted |= *polled->failure.message != '\0';
}
