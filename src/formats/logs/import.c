/*
 * A log is read in passes. Its head is read for the layout, for the turns that GPUs take, and for
 * a survey of each series. Then the whole of it is read once, and nothing of it is kept.
 */
#include "formats/logs/import.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/logs/devices.h"
#include "formats/logs/find_layout.h"
#include "formats/logs/known_formats.h"
#include "formats/logs/read_ahead.h"

#include <math.h>
#include <stdlib.h>

#define MINUTE_S 60
#define ONE_ROUND_NS (30 * NS_PER_MS)

struct import {
    const struct import_options *options;
    struct sink sink;
    struct scanner scanner;
    struct layout layout;
    struct devices devices;
    struct rows rows;
    struct order order;

    size_t announced;     /* how many series have their channel */
    LIST(size_t) waiting; /* the series with a sample at waiting_ns */
    int64_t waiting_ns;
    struct incidents shared_times;
    int64_t power_count, energy_count;
    double power_sum_w;
};

/* The next row whose device is known, with its time. -1 at the end, and on failure. */
static int next_row(struct import *import, int64_t *time_ns)
{
    while (rows_next(&import->rows)) {
        int device = devices_find(&import->devices, &import->rows);
        if (device < 0) {
            incidents_add(&import->rows.damaged_lines, import->scanner.lines.number);
            continue;
        }
        *time_ns = import->rows.time_ns;
        if (!has_times(&import->layout)) {
            double step_s = import->options->log_step_s > 0 ? import->options->log_step_s : 1;
            double round = (double)devices_count_round(&import->devices, device);
            *time_ns = s_to_ns(fmin(round * step_s, ns_to_s(LATEST_TIME_NS) - 1));
        }
        return device;
    }
    return -1;
}

static bool begin_pass(struct import *import)
{
    rows_close(&import->rows);
    devices_restart(&import->devices);
    return rows_open(&import->rows, &import->scanner, &import->layout);
}

static bool take_survey(struct import *import)
{
    if (!begin_pass(import))
        return false;
    int64_t time_ns;
    for (int device; (device = next_row(import, &time_ns)) >= 0;)
        for (size_t i = 0; i < import->layout.sensors.count; i++)
            if (!survey_add(&devices_series(&import->devices, &import->rows, device, i)->survey,
                            time_ns, &import->rows.readings[i]))
                return scanner_fail(&import->scanner, 0, "out of memory");
    import->layout.stamp_format.second_round = import->rows.stamps.format.second_round;

    struct pace *pace = &import->order.pace;
    *pace = find_pace(&(struct survey){0});
    for (size_t i = 0; i < import->devices.series.count; i++) {
        struct pace own = find_pace(&import->devices.series.items[i].survey);
        pace->step_s = i ? pace->step_s : own.step_s;
        pace->coarse |= own.coarse && import->devices.series.items[i].is_own;
        pace->max_step_s = fmax(pace->max_step_s, own.max_step_s);
    }
    pace->max_step_s = fmax(pace->max_step_s, 2 * import->options->log_step_s);
    return !import->scanner.lines.failed;
}

/* A row's name that says nothing of its kind may be the node's supply, or one rail among many. */
static bool is_doubtful_node(const struct devices *devices, const struct subject *subject)
{
    bool has_parts = false;
    for (size_t i = 0; i < devices->series.count; i++)
        has_parts |= devices->series.items[i].subject.kind != KIND_NODE;
    return has_parts && subject->kind == KIND_NODE && subject->assumed && subject->label[0];
}

static bool announce_channels(struct import *import)
{
    devices_name_channels(&import->devices, import->announced);
    for (; import->announced < import->devices.series.count; import->announced++) {
        struct series *series = &import->devices.series.items[import->announced];
        if (!series_describe(series, &import->scanner, &import->layout, import->options))
            return false;
        survey_free(&series->survey);
        series->channel.max_step_s = import->order.pace.max_step_s;
        emit_channel(import->sink, (int)import->announced, &series->channel);
        if (series->power.assumption[0])
            notes_add(&import->layout.notes, NOTE_TIMING_ASSUMED, "%s", series->power.assumption);
        if (is_doubtful_node(&import->devices, &series->subject))
            notes_add(&import->layout.notes, NOTE_NODE_ASSUMED,
                      "%s was taken to measure the whole node, with the other devices in it. If it "
                      "is only one rail, the system's figure is wrong: remove its rows.",
                      series->channel.id);
        if (series->energy_flaw)
            notes_add(&import->layout.notes, NOTE_COLUMN_IGNORED,
                      "The energy column %s, so it was left out.", series->energy_flaw);
    }
    return true;
}

static void emit_waiting(struct import *import)
{
    for (size_t i = 0; i < import->waiting.count; i++) {
        struct series *series = &import->devices.series.items[import->waiting.items[i]];
        emit_sample(import->sink, (int)import->waiting.items[i], &series->waiting);
        series->is_waiting = false;
    }
    import->waiting.count = 0;
}

static bool take_reading(struct import *import, struct series *series, int64_t time_ns,
                         const struct reading *reading)
{
    if (!series->is_waiting) {
        if (time_ns < series->last_ns || (time_ns == series->last_ns && !series->is_own))
            return true;
        if (!LIST_APPEND(&import->waiting, (size_t)(series - import->devices.series.items)))
            return scanner_fail(&import->scanner, 0, "out of memory");
    }
    series_take(series, time_ns, reading);
    double power_w = reading_power_w(reading);
    import->power_count += !isnan(power_w);
    import->power_sum_w += isnan(power_w) ? 0 : power_w;
    import->energy_count +=
        series->energy_slot != NO_SLOT && !isnan(reading->values[series->energy_slot]);
    return true;
}

/* The sensor that is the device's own, rather than its host's. */
static const struct series *own_series(const struct import *import, int device)
{
    const struct series *own = devices_series(&import->devices, &import->rows, device, 0);
    for (size_t i = 1; i < import->layout.sensors.count && !own->is_own; i++)
        own = devices_series(&import->devices, &import->rows, device, i);
    return own;
}

static bool take_row(struct import *import, int device, int64_t time_ns)
{
    if (import->announced < import->devices.series.count && !announce_channels(import))
        return false;
    int64_t last_ns = own_series(import, device)->last_ns;
    if (!order_place(&import->order, &import->scanner, last_ns, &time_ns))
        return !import->scanner.lines.failed;
    if (import->order.count == 1)
        emit_start(import->sink, time_ns);
    if (time_ns == last_ns)
        incidents_add(&import->shared_times, import->scanner.lines.number);
    /* Among fine timestamps, two readings at one time are the two sides of a step. */
    if (time_ns != import->waiting_ns || (time_ns == last_ns && !import->order.pace.coarse))
        emit_waiting(import);
    import->waiting_ns = time_ns;
    for (size_t i = 0; i < import->layout.sensors.count; i++)
        if (!take_reading(import, devices_series(&import->devices, &import->rows, device, i),
                          time_ns, &import->rows.readings[i]))
            return false;
    return true;
}

static bool stream(struct import *import)
{
    struct origin origin = {.rank = -1, .undated = import->layout.stamp_format.form < STAMP_UNIX};
    COPY_STRING(origin.host, devices_common_host(&import->devices));
    emit_origin(import->sink, &origin);
    lines_commit(&import->scanner.lines);
    if (!begin_pass(import))
        return false;
    int64_t time_ns;
    for (int device; (device = next_row(import, &time_ns)) >= 0;)
        if (!take_row(import, device, time_ns))
            return false;
    emit_waiting(import);
    return !import->scanner.lines.failed;
}

/* What only the whole log can show: that it gives no energy, or none to be trusted. */
static bool check_whole(struct import *import)
{
    struct scanner *scanner = &import->scanner;
    const struct incidents *damaged = &import->rows.damaged_lines;
    if (damaged->count > import->rows.count)
        return scanner_fail(scanner, damaged->first_line,
                            "this line and most others lack a readable time or the %zu columns of "
                            "the rest. Remove what is not the table, or name the columns with "
                            "--columns",
                            import->layout.width);
    if (import->power_count + import->energy_count == 0)
        return scanner_fail(
            scanner, import->layout.header_line,
            "no row has a number under \"%s\". If the device does not report power, "
            "the log has no energy; otherwise name the columns with --columns",
            import->layout.columns[import->layout.first_measure].title);
    if (!has_times(&import->layout) && import->options->log_step_s <= 0)
        return scanner_fail(scanner, import->layout.header_line,
                            "the log has no timestamps. It holds %lld readings, mean %.2f W. For "
                            "energy, give the time between readings with --log-step MS (nvidia-smi "
                            "dmon's default is 1000)",
                            (long long)import->power_count,
                            import->power_sum_w / fmax(1, (double)import->power_count));
    if (!order_finish(&import->order, scanner, &import->layout.notes))
        return false;
    bool coarse = 2 * import->shared_times.count > import->order.count;
    if (coarse && (import->order.pace.step_s == MINUTE_S || import->order.pace.step_s == 0))
        return scanner_fail(
            scanner, import->shared_times.first_line,
            "the times have lost their seconds, as a spreadsheet does when it saves. "
            "Use the original log, or skip the time column with --columns and give "
            "--log-step MS");
    /* A GPU tool takes some milliseconds to go round the GPUs once. */
    int64_t moment_ns = import->layout.dialect ? ONE_ROUND_NS : 0;
    return import->order.newest_ns - import->order.first_ns > moment_ns ||
           scanner_fail(scanner, 0,
                        "all its readings are of one moment, which gives no energy; log over time, "
                        "as with nvidia-smi -lms 100");
}

static void finish(struct import *import)
{
    struct notes *notes = &import->layout.notes;
    rows_add_notes(&import->rows, notes);
    if (import->shared_times.count > 1 && 10 * import->shared_times.count > import->order.count)
        notes_add(notes, NOTE_TIMES_SHARED,
                  "Readings of one device that share a timestamp count as one: %lld, from line "
                  "%lld. If they are of different devices, say which column tells them apart with "
                  "--columns.",
                  (long long)import->shared_times.count,
                  (long long)import->shared_times.first_line);
    emit_notes(import->sink, NO_CHANNEL, notes);
    emit_stop(import->sink, import->order.newest_ns, (struct outcome){.exit_code = -1});
}

static bool import_table(void *self, struct sink sink)
{
    struct import *import = self;
    import->sink = sink;
    if (!find_layout(&import->scanner, import->options, &import->layout) ||
        !find_turns(&import->scanner, &import->layout, import->options->gpu_count,
                    &import->devices.turns) ||
        !take_survey(import) || !stream(import) || !check_whole(import))
        return false;
    finish(import);
    return true;
}

static bool read_log(struct import *import, struct sink sink)
{
    for (const struct log_format *format = known_formats; format->name; format++)
        if (!import->options->columns && format->recognise && format->recognise(&import->scanner))
            return format->read(&import->scanner, sink);
    return read_ahead(import_table, import, sink);
}

bool import_log(int fd, const char *name, const struct import_options *options, struct sink sink,
                struct error *error)
{
    struct import import = {.options = options};
    bool ok = scanner_open(&import.scanner, fd, name, error) && read_log(&import, sink);
    free(import.waiting.items);
    rows_close(&import.rows);
    devices_free(&import.devices);
    layout_free(&import.layout);
    scanner_close(&import.scanner);
    return ok;
}
