#include "formats/read_options.h"

#include "base/number.h"

#include <string.h>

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

static bool parse_window_name(const char *value, void *field, struct error *expected)
{
    struct chosen_names *names = field;
    if (names->count == MAX_CHOSEN_NAMES)
        return fail(expected, "at most %d names", MAX_CHOSEN_NAMES);
    names->items[names->count++] = value;
    return true;
}

const struct option_spec read_options[] = {
    {"sum", NULL, "Add up separate runs, with a row for each. A device never counts twice.",
     .offset = offsetof(struct read_options, replay.adds_jobs)},
    {"by", "KEY", "The same, with a row for each user, job, or value of a label.",
     .offset = offsetof(struct read_options, replay.group_key)},
    {"last", NULL, "Report only the run that began last, in a folder that was used again.",
     .offset = offsetof(struct read_options, replay.only_last_run)},
    {"all-hosts", "NAME",
     "Apply this window to the hosts that did not mark it too. Repeat it for more names.",
     .offset = offsetof(struct read_options, replay.for_all_hosts), .parse = parse_window_name},
    {"windows", "FILE",
     "Report these windows too: CSV with the header name,start,end, in Unix seconds.",
     .offset = offsetof(struct read_options, windows_path)},
    {"columns", "LIST",
     "Name the columns of a log with no header: timestamp, index, power.draw and so on. '-' skips "
     "one.",
     .offset = offsetof(struct read_options, import.columns)},
    {"log-step", "MS", "The step of a log with no timestamps.",
     .offset = offsetof(struct read_options, import.log_step_s), .parse = parse_log_step},
    {"sensor-timing", "P/W", "The logged power's update period and averaging window, in ms.",
     .offset = offsetof(struct read_options, import.timing), .parse = parse_sensor_timing},
    {"log-gpus", "N", "How many GPUs take turns in a log that has no index.",
     .offset = offsetof(struct read_options, import.gpu_count), .parse = parse_gpu_count},
    {"date-order", "ORDER", "How to read 01/02/2024: dmy, mdy or ymd.",
     .offset = offsetof(struct read_options, import.date_order), .parse = parse_date_order},
    {"decimal-mark", "MARK", "How to read 1,234 and 1.234: point or comma.",
     .offset = offsetof(struct read_options, import.decimal_mark), .parse = parse_decimal_mark},
    {"encoding", "NAME",
     "Of files that are not UTF-8 and have no byte order mark: WINDOWS-1252, say.",
     .offset = offsetof(struct read_options, import.encoding)},
    {"add-logs", NULL, "Add up several logs, each from another host.",
     .offset = offsetof(struct read_options, add_logs)},
    {0},
};

bool describes_a_log(const struct import_options *import)
{
    return import->columns || import->log_step_s > 0 || import->timing.period_s > 0 ||
           import->gpu_count > 0;
}

bool describes_recordings(const struct replay_options *replay)
{
    return replay->adds_jobs || replay->group_key || replay->only_last_run ||
           replay->for_all_hosts.count > 0;
}
