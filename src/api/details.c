/* The power curves and the windows' rows that a result can keep. */
#include "api/objects.h"

#include "base/clock.h"
#include "render/csv/window_stream.h"

#include <stdlib.h>

struct kept_curve {
    LIST(joules_power_point) points;
    int64_t end_unix_ns;
    bool is_listed;
};

struct details {
    struct names keys;
    LIST(struct kept_curve) curves; /* in step with their keys */
    LIST(int) by_channel;           /* the curve of each of the summary's channels, or -1 */
    struct window_stream windows;
    struct text windows_csv;
    bool out_of_memory;
};

/* Ids change from run to run of a sum, so a device goes by its uid. NULL when memory runs out. */
static struct kept_curve *curve_of(struct details *details, const char *host,
                                   const struct channel *channel)
{
    struct text key = {0};
    text_add(&key, host);
    text_add(&key, channel->foreign ? "\n-" : "\n+");
    text_add(&key, channel->uid);
    int index =
        key.failed || details->out_of_memory ? -1 : names_add(&details->keys, text_string(&key));
    text_free(&key);
    details->out_of_memory |=
        index < 0 || ((size_t)index == details->curves.count && !LIST_ADD(&details->curves));
    return details->out_of_memory ? NULL : &details->curves.items[index];
}

static bool add_point(struct kept_curve *curve, struct interval unix_time, double power_w)
{
    curve->end_unix_ns = unix_time.end_ns;
    joules_power_point point = {ns_to_s(unix_time.begin_ns),
                                ns_to_s(unix_time.end_ns - unix_time.begin_ns), power_w};
    return LIST_APPEND(&curve->points, point);
}

static void take_power(void *self, const struct power_interval *interval)
{
    struct details *details = self;
    struct kept_curve *curve = curve_of(details, interval->host, interval->channel);
    if (!curve)
        return;
    struct interval pause = {curve->end_unix_ns, interval->unix_time.begin_ns};
    if (curve->points.count > 0 && pause.begin_ns < pause.end_ns)
        details->out_of_memory |= !add_point(curve, pause, NAN);
    details->out_of_memory |= !add_point(curve, interval->unix_time, interval->power_w);
}

struct details *details_new(struct analysis_options *options)
{
    struct details *details = calloc(1, sizeof *details);
    if (details) {
        pthread_mutex_init(&details->windows.lock, NULL);
        details->windows.columns.is_for_programs = true;
        options->rows = window_stream_sink(&details->windows);
        options->power = (struct power_sink){take_power, details};
    }
    return details;
}

static bool list_curve(struct details *details, const char *host, const struct channel *channel)
{
    struct kept_curve *curve = curve_of(details, host, channel);
    if (!curve)
        return false;
    /* A sum may list a device twice, but its curve must not count twice. */
    if (curve->is_listed || curve->points.count == 0)
        return LIST_APPEND(&details->by_channel, -1);
    curve->is_listed = true;
    struct interval end = {curve->end_unix_ns, curve->end_unix_ns};
    return add_point(curve, end, curve->points.items[curve->points.count - 1].power_w) &&
           LIST_APPEND(&details->by_channel, (int)(curve - details->curves.items));
}

bool details_finish(struct details *details, struct summary *summary)
{
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (!list_curve(details, summary->hosts.items[entry->host_index].name, &entry->channel))
            return false;
    }
    bool has_all_rows = !details->windows.rows.failed;
    window_stream_take_header(&details->windows, &details->windows_csv);
    window_stream_take(&details->windows, NULL, NULL, &details->windows_csv);
    window_stream_explain(&details->windows, &summary->notes);
    return has_all_rows && !details->windows_csv.failed;
}

void details_free(struct details *details)
{
    if (!details)
        return;
    for (size_t i = 0; i < details->curves.count; i++)
        free(details->curves.items[i].points.items);
    free(details->curves.items);
    free(details->by_channel.items);
    names_free(&details->keys);
    window_stream_free(&details->windows);
    pthread_mutex_destroy(&details->windows.lock);
    text_free(&details->windows_csv);
    free(details);
}

size_t joules_result_power_curve(const joules_result *result, size_t channel,
                                 const joules_power_point **points)
{
    const struct details *details = result ? result->details : NULL;
    int index =
        details && channel < details->by_channel.count ? details->by_channel.items[channel] : -1;
    if (points)
        *points = index < 0 ? NULL : details->curves.items[index].points.items;
    return index < 0 ? 0 : details->curves.items[index].points.count;
}

const char *joules_result_windows_csv(const joules_result *result)
{
    return result && result->details ? text_string(&result->details->windows_csv) : NULL;
}
