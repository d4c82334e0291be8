#include "formats/overlap.h"

#include <stdlib.h>
#include <string.h>

/* What one log added to the summary. */
struct log_part {
    const char *path;
    double start_unix_s;
    size_t end_host, first_channel, end_channel;
};

static struct log_part part_after(struct log_part earlier, const struct input *log,
                                  const struct summary *summary)
{
    struct log_part part = {log->path, NAN, earlier.end_host + log->host_count, earlier.end_channel,
                            earlier.end_channel};
    for (size_t i = earlier.end_host; i < part.end_host; i++)
        part.start_unix_s = fmin(part.start_unix_s, summary->hosts.items[i].start_unix_s);
    while (part.end_channel < summary->channels.count &&
           summary->channels.items[part.end_channel].host_index < part.end_host)
        part.end_channel++;
    return part;
}

/* A log that lacks UUIDs or dates can be caught only as a copy of another. */
static bool is_same_work(const struct channel_summary *a, const struct log_part *a_part,
                         const struct channel_summary *b, const struct log_part *b_part)
{
    if (strcmp(a->channel.uid, b->channel.uid) != 0)
        return false;
    double a_start_s = a_part->start_unix_s;
    double b_start_s = b_part->start_unix_s;
    bool is_copy = a->figures.energy_j == b->figures.energy_j &&
                   (a_start_s == b_start_s || (isnan(a_start_s) && isnan(b_start_s)));
    bool overlaps = a_start_s < b_start_s + b->figures.duration_s &&
                    b_start_s < a_start_s + a->figures.duration_s;
    return is_copy || (overlaps && channel_has_uuid(&a->channel));
}

static bool check_apart(const struct summary *summary, const struct log_part *a,
                        const struct log_part *b, struct error *error)
{
    const struct channel_summary *channels = summary->channels.items;
    for (size_t i = a->first_channel; i < a->end_channel; i++)
        for (size_t j = b->first_channel; j < b->end_channel; j++)
            if (is_same_work(&channels[i], a, &channels[j], b))
                return fail(error,
                            "%s and %s both hold the same time on %s, which would count twice; "
                            "leave one out",
                            a->path, b->path, channels[i].channel.id);
    return true;
}

bool check_logs_apart(const struct inputs *inputs, const struct summary *summary,
                      struct error *error)
{
    /* The first part is empty, and stands before the first log's. */
    struct log_part *parts = calloc(inputs->logs.count + 1, sizeof *parts);
    if (!parts)
        return fail_out_of_memory(error);
    bool apart = true;
    for (size_t i = 1; apart && i <= inputs->logs.count; i++) {
        parts[i] = part_after(parts[i - 1], &inputs->logs.items[i - 1], summary);
        for (size_t earlier = 1; apart && earlier < i; earlier++)
            apart = check_apart(summary, &parts[earlier], &parts[i], error);
    }
    free(parts);
    return apart;
}
