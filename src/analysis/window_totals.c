#include "analysis/window_totals.h"

#include "base/clock.h"

#include <stdlib.h>

/* A pause below this share of the window after it does not break a chain. */
#define CHAIN_PAUSE_SHARE 0.02

/* Takes a mark, and returns the time that it completes, which is often empty. */
static struct interval busy_take(struct busy_time *busy, const struct mark *mark)
{
    if (mark->type == MARK_BEGIN) {
        if (busy->open_count++ == 0 || mark->begin_ns < busy->since_ns)
            busy->since_ns = mark->begin_ns;
        return (struct interval){0};
    }
    /* An END stands alone where its BEGIN was lost. */
    int64_t begin_ns = mark->begin_ns;
    if (mark->type == MARK_END && busy->open_count > 0) {
        busy->open_count--;
        begin_ns = busy->since_ns;
    }
    begin_ns = later_ns(begin_ns, busy->until_ns);
    if (busy->open_count > 0 || begin_ns >= mark->end_ns)
        return (struct interval){0};
    busy->until_ns = mark->end_ns;
    return (struct interval){begin_ns, mark->end_ns};
}

static void charge(struct account_channel *channel, struct timeline *timeline,
                   const struct mark *mark)
{
    int64_t previous_end_ns = channel->busy.until_ns;
    struct interval time = busy_take(&channel->busy, mark);
    if (time.begin_ns == time.end_ns)
        return;
    struct tally tally = timeline_measure(timeline, time.begin_ns, time.end_ns);
    double length_ns = (double)(time.end_ns - time.begin_ns);
    double pause_ns = (double)time.begin_ns - (double)previous_end_ns;
    if (pause_ns <= CHAIN_PAUSE_SHARE * length_ns) {
        double chain_j = timeline_uncertainty_j(timeline, channel->chain_begin_ns, time.end_ns);
        double pause_j = tally.uncertainty_j * pause_ns / length_ns;
        tally.uncertainty_j = chain_j - channel->chain_uncertainty_j + pause_j;
        channel->chain_uncertainty_j = chain_j;
    } else {
        channel->chain_begin_ns = time.begin_ns;
        channel->chain_uncertainty_j = tally.uncertainty_j;
    }
    tally_add(&channel->tally, &tally, mark_busy_share(mark));
}

static void add_duration(struct account *account, const struct mark *mark)
{
    struct interval time = busy_take(&account->busy, mark);
    account->duration_s += ns_to_s(time.end_ns - time.begin_ns) * mark_busy_share(mark);
}

bool account_apply(struct account *account, const struct mark *mark,
                   const struct timelines *timelines)
{
    if (!account->name) {
        account->name = mark->name;
        account->busy.until_ns = INT64_MIN;
    }
    for (unsigned i = 0; i < timelines->count; i++) {
        if (!channel_set_has(&mark->channels, i))
            continue;
        while (account->channels.count <= i) {
            struct account_channel *added = LIST_ADD(&account->channels);
            if (!added)
                return false;
            added->busy.until_ns = INT64_MIN;
        }
        account->channels.items[i].used = true;
        charge(&account->channels.items[i], timelines->items[i], mark);
    }
    add_duration(account, mark);
    if (mark->type == MARK_BEGIN)
        return true;
    account->count += mark->type == MARK_BIN ? mark->count : 1;
    account->summed_s += ns_to_s(mark->end_ns - mark->begin_ns) * mark_busy_share(mark);
    account->binned |= mark->type == MARK_BIN;
    for (unsigned i = 0; i < mark->work.count; i++)
        if (!work_list_add(&account->work, mark->work.items[i]))
            return false;
    return true;
}

void account_close(struct account *account, int64_t end_ns, const struct timelines *timelines)
{
    struct mark end = {.type = MARK_END, .end_ns = end_ns};
    for (size_t i = 0; i < account->channels.count; i++) {
        struct account_channel *channel = &account->channels.items[i];
        if (channel->busy.open_count > 0) {
            channel->busy.open_count = 1;
            charge(channel, timelines->items[i], &end);
        }
    }
    if (account->busy.open_count > 0) {
        account->count += account->busy.open_count;
        account->busy.open_count = 1;
        add_duration(account, &end);
    }
}

bool account_copy(struct account *copy, const struct account *account)
{
    *copy = (struct account){account->name,
                             account->count,
                             account->busy,
                             account->duration_s,
                             .summed_s = account->summed_s,
                             .binned = account->binned};
    for (size_t i = 0; i < account->work.count; i++)
        if (!work_list_add(&copy->work, account->work.items[i]))
            return false;
    for (size_t i = 0; i < account->channels.count; i++)
        if (!LIST_APPEND(&copy->channels, account->channels.items[i]))
            return false;
    return true;
}

void account_free(struct account *account)
{
    free(account->work.items);
    free(account->channels.items);
}
