#include "analysis/aggregator_state.h"

#include "base/clock.h"

#include <math.h>

static void enter(struct sheet *sheet, const struct aggregator *aggregator, unsigned index,
                  const struct tally *tally)
{
    sheet->figures[index] = tally_figures(tally, aggregator->hardware.channels[index]);
    channel_set_add(&sheet->listed, index);
    if (!isnan(sheet->figures[index].energy_j))
        channel_set_add(&sheet->known, index);
}

/*
 * Many CPUs list a DRAM counter that they never fill, which is the same as listing none. So is the
 * placeholder of a late driver that turned out to have no device for the job.
 */
static bool meters_nothing(const struct aggregator *aggregator, unsigned index)
{
    const struct channel *channel = aggregator->hardware.channels[index];
    if (channel->kind == KIND_MEMORY)
        return timeline_has_no_meter(aggregator->timelines.items[index]);
    return channel->kind != KIND_MODULE && channel->foreign && !channel->quantities;
}

static void add_up(struct sheet *sheet, const struct aggregator *aggregator, double duration_s)
{
    sheet->metered = (struct channel_set){0};
    for (unsigned i = 0; i < aggregator->hardware.count; i++)
        if (channel_set_has(&sheet->listed, i) && !channel_set_has(&sheet->reading_low, i) &&
            !meters_nothing(aggregator, i))
            channel_set_add(&sheet->metered, i);
    sheet->in_total =
        cover_job(&aggregator->hardware, &sheet->metered, &sheet->known, &sheet->scope);
    struct total total = {duration_s, NAN, NAN, NAN};
    for (unsigned i = 0; i < aggregator->hardware.count; i++) {
        if (!channel_set_has(&sheet->in_total, i))
            continue;
        /* Devices that run one job err together, so their uncertainties simply add. */
        total.energy_j = add_known(total.energy_j, sheet->figures[i].energy_j);
        total.uncertainty_j = add_known(total.uncertainty_j, sheet->figures[i].uncertainty_j);
    }
    total.mean_power_w = duration_s > 0 ? total.energy_j / duration_s : NAN;
    sheet->total = total;
    sheet->complete = !isnan(total.energy_j) && !sheet_has_gap(sheet, aggregator, &sheet->in_total);
}

double add_known(double sum, double more)
{
    if (isnan(more))
        return sum;
    return isnan(sum) ? more : sum + more;
}

void sheet_for_span(struct sheet *sheet, struct aggregator *aggregator,
                    const struct channel_set *listed, int64_t begin_ns, int64_t end_ns)
{
    sheet->listed = sheet->known = (struct channel_set){0};
    for (unsigned i = 0; i < aggregator->timelines.count; i++) {
        if (channel_set_has(listed, i)) {
            struct interval active = aggregator->channels.items[i].active;
            int64_t from_ns = later_ns(begin_ns, active.begin_ns);
            int64_t to_ns = later_ns(from_ns, earlier_ns(end_ns, active.end_ns));
            struct tally tally = timeline_measure(aggregator->timelines.items[i], from_ns, to_ns);
            enter(sheet, aggregator, i, &tally);
        }
    }
    add_up(sheet, aggregator, ns_to_s(end_ns - begin_ns));
}

struct channel_set find_reading_low(struct aggregator *aggregator)
{
    const struct hardware *hardware = &aggregator->hardware;
    if (!aggregator->started || !hardware_has_nesting(hardware))
        return (struct channel_set){0};
    struct channel_set all = channel_set_first(hardware->count);
    int64_t end_ns = aggregator->stopped ? aggregator->stop_ns : aggregator->newest_ns;
    struct sheet sheet;
    sheet.reading_low = (struct channel_set){0};
    sheet_for_span(&sheet, aggregator, &all, aggregator->start_ns,
                   later_ns(end_ns, aggregator->start_ns));
    return containers_reading_low(hardware, sheet.figures);
}

void sheet_for_account(struct sheet *sheet, const struct aggregator *aggregator,
                       const struct account *account)
{
    sheet->listed = sheet->known = (struct channel_set){0};
    for (unsigned i = 0; i < account->channels.count; i++)
        if (account->channels.items[i].used)
            enter(sheet, aggregator, i, &account->channels.items[i].tally);
    add_up(sheet, aggregator, account->duration_s);
}

double sheet_energy_j(const struct sheet *sheet, const struct channel_set *channels)
{
    double energy_j = NAN;
    for (unsigned i = 0; i < MAX_CHANNELS; i++)
        if (channel_set_has(channels, i))
            energy_j = add_known(energy_j, sheet->figures[i].energy_j);
    return energy_j;
}

bool sheet_has_gap(const struct sheet *sheet, const struct aggregator *aggregator,
                   const struct channel_set *channels)
{
    for (unsigned i = 0; i < aggregator->hardware.count; i++)
        if (channel_set_has(channels, i) && has_gap(&sheet->figures[i]))
            return true;
    return false;
}
