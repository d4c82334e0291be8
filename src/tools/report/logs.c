#include "tools/report/logs.h"

#include "base/number.h"
#include "tools/report/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What one log added to the summary. */
struct share {
    const char *path;
    double start_unix_s;
    size_t first_channel, end_channel;
};

static bool parse_log_step(const char *value, void *field, struct error *expected)
{
    return parse_milliseconds(value, 0.001, 86400e3, field, expected);
}

static bool parse_sensor_timing(const char *value, void *field, struct error *expected)
{
    double period_ms;
    double window_ms;
    if (!scan_decimal(&value, &period_ms) || *value != '/' ||
        !parse_decimal(value + 1, &window_ms) || period_ms <= 0 || period_ms > 3600e3 ||
        window_ms < 0 || window_ms > 3600e3)
        return fail(expected, "a period and a window in milliseconds, such as 100/1000");
    *(struct timing *)field = (struct timing){period_ms / 1000, window_ms / 1000};
    return true;
}

static bool parse_gpu_count(const char *value, void *field, struct error *expected)
{
    return parse_whole_in_range(value, 1, MAX_CHANNELS, field, expected);
}

static bool parse_date_order(const char *value, void *field, struct error *expected)
{
    static const char *const names[] = {
        [DATE_ORDER_DMY] = "dmy", [DATE_ORDER_MDY] = "mdy", [DATE_ORDER_YMD] = "ymd"};
    for (enum date_order order = DATE_ORDER_DMY; order <= DATE_ORDER_YMD; order++) {
        if (strcasecmp(value, names[order]) == 0) {
            *(enum date_order *)field = order;
            return true;
        }
    }
    return fail(expected, "dmy, mdy or ymd");
}

static bool parse_decimal_mark(const char *value, void *field, struct error *expected)
{
    bool is_comma = strcmp(value, "comma") == 0;
    *(char *)field = is_comma ? ',' : '.';
    return is_comma || strcmp(value, "point") == 0 || fail(expected, "point or comma");
}

const struct option_spec log_options[] = {
    {"windows", "FILE",
     "Report these windows too: CSV with the header name,start,end, in Unix seconds.",
     .offset = offsetof(struct log_options, windows_path)},
    {"columns", "LIST",
     "Name the columns of a log with no header: timestamp, index, power.draw and so on. '-' skips "
     "one.",
     .offset = offsetof(struct log_options, import.columns)},
    {"log-step", "MS", "The step of a log with no timestamps.",
     .offset = offsetof(struct log_options, import.log_step_s), .parse = parse_log_step},
    {"sensor-timing", "P/W", "The logged power's update period and averaging window, in ms.",
     .offset = offsetof(struct log_options, import.timing), .parse = parse_sensor_timing},
    {"log-gpus", "N", "How many GPUs take turns in a log that has no index.",
     .offset = offsetof(struct log_options, import.gpu_count), .parse = parse_gpu_count},
    {"date-order", "ORDER", "How to read 01/02/2024: dmy, mdy or ymd.",
     .offset = offsetof(struct log_options, import.date_order), .parse = parse_date_order},
    {"decimal-mark", "MARK", "How to read 1,234 and 1.234: point or comma.",
     .offset = offsetof(struct log_options, import.decimal_mark), .parse = parse_decimal_mark},
    {"add-logs", NULL, "Add up several logs, each from another host.",
     .offset = offsetof(struct log_options, add)},
    {0},
};

static void discard(void *self, const struct event *event)
{
    (void)self;
    (void)event;
}

static bool read_log(const struct input *input, const struct log_options *options, struct sink sink,
                     struct error *error)
{
    int fd = input_open(input, error);
    if (fd < 0)
        return false;
    struct progress progress;
    bool imported =
        import_log(fd, input->path, &options->import, progress_begin(&progress, fd, sink), error);
    progress_end(&progress);
    close(fd);
    return imported;
}

/* A folder may hold scripts and results beside its log. Leaves those out, with a note on each. */
static bool drop_other_files(struct inputs *inputs, const struct log_options *options,
                             struct notes *notes, struct error *error)
{
    size_t count = inputs->logs.count;
    size_t kept = 0;
    struct error cause = {0};
    for (size_t i = 0; i < count; i++) {
        struct input *input = &inputs->logs.items[i];
        if (count == 1 || !input->in_folder ||
            read_log(input, options, (struct sink){discard, NULL}, &cause)) {
            inputs->logs.items[kept++] = *input;
        } else {
            notes_add(notes, NOTE_FILE_LEFT_OUT, "A file was left out: %s", cause.message);
            input_free(input);
        }
    }
    inputs->logs.count = kept;
    return kept > 0 || fail(error, "found no recording and no log that can be read%s%s",
                            count > 0 ? "; for example, " : "", cause.message);
}

/* A log that lacks UUIDs or dates can be caught only as a copy of another. */
static bool is_same_work(const struct channel_summary *a, const struct share *a_share,
                         const struct channel_summary *b, const struct share *b_share)
{
    if (strcmp(a->channel.uid, b->channel.uid) != 0)
        return false;
    double a_start_s = a_share->start_unix_s;
    double b_start_s = b_share->start_unix_s;
    bool is_copy = a->figures.energy_j == b->figures.energy_j &&
                   (a_start_s == b_start_s || (isnan(a_start_s) && isnan(b_start_s)));
    bool overlaps = a_start_s < b_start_s + b->figures.duration_s &&
                    b_start_s < a_start_s + a->figures.duration_s;
    return is_copy || (overlaps && strncmp(a->channel.uid, "GPU-", strlen("GPU-")) == 0);
}

static bool check_apart(const struct summary *summary, const struct share *a, const struct share *b,
                        struct error *error)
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

static bool add_log(struct tally *tally, const struct input *input,
                    const struct log_options *options, struct share *share, struct error *error)
{
    struct summary *summary = &tally->summary;
    double earliest_unix_s = summary->start_unix_s;
    size_t first_channel = summary->channels.count;
    summary->start_unix_s = NAN;
    if (!read_log(input, options, tally_sink(tally), error) || !tally_finish_host(tally, error))
        return false;
    *share =
        (struct share){input->path, summary->start_unix_s, first_channel, summary->channels.count};
    summary->start_unix_s = fmin(earliest_unix_s, summary->start_unix_s);
    return true;
}

bool tally_logs(struct tally *tally, struct inputs *inputs, const struct log_options *options,
                struct error *error)
{
    if (!drop_other_files(inputs, options, &tally->summary.notes, error))
        return false;
    const struct input *logs = inputs->logs.items;
    size_t count = inputs->logs.count;
    if (count > 1 && !options->add)
        return fail(error,
                    "%s and %s are separate logs, which may show the same devices. Report one at a "
                    "time, or give --add-logs if each comes from another host",
                    logs[0].path, logs[1].path);
    if (count > 1)
        notes_add(&tally->summary.notes, NOTE_LOGS_ADDED,
                  "%zu logs were added up as different hosts that ran side by side. The time is "
                  "the longest log's, so the mean power is too high if they ran in turn.",
                  count);

    struct share *shares = calloc(count + 1, sizeof *shares);
    if (!shares)
        return fail_out_of_memory(error);
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        tally->unnamed_host = count > 1 ? logs[i].path : NULL;
        added = add_log(tally, &logs[i], options, &shares[i], error);
        for (size_t earlier = 0; added && earlier < i; earlier++)
            added = check_apart(&tally->summary, &shares[earlier], &shares[i], error);
    }
    free(shares);
    return added;
}
