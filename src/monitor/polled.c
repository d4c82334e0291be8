#include "monitor/polled.h"

#include "base/clock.h"
#include "record/format.h"

/* A read that took longer cannot say when its values were true. */
#define LONGEST_READ_NS NS_PER_S

/* Energy is read apart from status, whose calls can be slow, so that its time is sharp. */
void read_device(const struct source *source, void *device, unsigned wanted, int64_t began_ns,
                 struct sample *sample, struct error *failure)
{
    unsigned energy = wanted & ENERGY_QUANTITIES;
    const char *cause = energy ? source->read(device, energy, sample) : NULL;
    /* The next read may overwrite the source's string. */
    COPY_STRING(failure->message, cause ? cause : "");
    int64_t took_ns = monotonic_ns() - began_ns;
    sample->time_ns = began_ns + took_ns / 2;
    if (took_ns > LONGEST_READ_NS)
        sample->present = 0;
    if (wanted & STATUS_QUANTITIES)
        source->read(device, wanted & STATUS_QUANTITIES, sample);
    sample_round(sample);
}

void polled_post(struct polled *polled, unsigned wanted, const struct posting *posting,
                 const struct error *failure)
{
    if (*failure->message && !*polled->failure.message)
        polled->failure = *failure;
    if (posting->sample.present)
        ring_post(polled->ring, posting);
    if ((wanted | BIT(INSTANT_POWER_W)) == (polled->channel.quantities | BIT(INSTANT_POWER_W)))
        polled->ring->full_read_ns = polled->last_read_ns;
}

bool polled_is_stuck(const struct polled *polled, int64_t now_ns, int64_t patience_ns)
{
    return polled->reading_since_ns && now_ns - polled->reading_since_ns > patience_ns;
}

void polled_tell_troubles(struct polled *polled, bool hung, struct sink notes, int channel_index)
{
    if (hung && !polled->hang_told)
        emit_note(notes, channel_index, "driver_hung",
                  "The driver stopped answering, and the device was not read for as long as that "
                  "lasted. Look in the kernel log for a failed device.");
    if (*polled->failure.message && !polled->failure_told) {
        struct error text;
        fail(&text, "A read failed: %s.", polled->failure.message);
        emit_note(notes, channel_index, "read_failed", text.message);
    }
    polled->hang_told |= hung;
    polled->failure_told |= *polled->failure.message != '\0';
}
