/*
 * A log is read in passes. Its head is read for the layout, for the order of its GPUs, and for
 * each sensor's timing. Then the whole of it is read once, and nothing of it is kept.
 */
#include "formats/logs/import.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "base/text.h"
#include "formats/logs/known_formats.h"
#include "formats/logs/read_ahead.h"
#include "formats/logs/rows/device_rows.h"

#include <math.h>
#include <stdlib.h>

#define MINUTE_S 60
#define ONE_ROUND_NS (30 * NS_PER_MS)
#define NOTABLE_LOST_SHARE 0.02 /* of the rows. It is about what a good sensor errs by */

struct import {
    const struct import_options *options;
    struct sink sink;
    struct scanner scanner;
    struct log_layout layout;
    struct devices devices;
    struct row_reader rows;
    struct round_robin gpus;
    struct device_rows device_rows;
    struct time_order order;
    double recent_steps_s[2]; /* of the first device */

    size_t announced;                            /* how many channels have been emitted */
    size_t waiting[MAX_CHANNELS], waiting_count; /* the channels with a sample at waiting_ns */
    int64_t waiting_ns;
    struct incidents shared_times;
    int64_t power_count;
    double power_sum_w;
    bool has_energy; /* in some reading that has no power */
};

static void begin_pass(struct import *import)
{
    rows_begin(&import->rows, &import->scanner, &import->layout);
    device_rows_begin(&import->device_rows, &import->rows, &import->devices, import->gpus,
                      import->options);
}

static bool read_head(struct import *import)
{
    begin_pass(import);
    for (struct device_row row; device_rows_next(&import->device_rows, &row);)
        for (size_t i = 0; i < import->layout.sensor_count; i++)
            if (!head_add(&devices_builder(&import->devices, &row, i)->head, row.time_ns,
                          &row.readings[i]))
                return scanner_fail(&import->scanner, 0, "out of memory");
    import->layout.time_format.second_occurrence = import->rows.times.format.second_occurrence;

    struct spacing *spacing = &import->order.spacing;
    *spacing = find_spacing(&(struct head_readings){0});
    for (size_t i = 0; i < import->devices.builder_count; i++) {
        struct spacing own = find_spacing(&import->devices.builders[i].head);
        spacing->step_s = i ? spacing->step_s : own.step_s;
        spacing->coarse |= own.coarse && import->devices.builders[i].is_own;
        if (i == 0 || own.step_s > 0) /* a device that was seen once shows no pace */
            spacing->max_step_s = fmax(i ? spacing->max_step_s : 0, own.max_step_s);
    }
    spacing->max_step_s = fmax(spacing->max_step_s, 2 * import->options->log_step_s);
    return !import->scanner.lines.failed;
}

/* A name that says nothing of its kind may be the node's supply, one rail among many, or a GPU. */
static void note_assumed_node(struct import *import, const struct channel_builder *builder)
{
    const struct component *component = &builder->component;
    if (component->kind != KIND_NODE || !component->assumed)
        return;
    bool has_parts = false;
    for (size_t i = 0; i < import->devices.builder_count; i++)
        has_parts |= import->devices.builders[i].component.kind != KIND_NODE;
    if (has_parts && component->label[0])
        notes_add(&import->layout.notes, NOTE_NODE_ASSUMED,
                  "%s was taken to measure the whole node, with the other devices in it. If it "
                  "is only one rail, the system's figure is wrong: remove its rows.",
                  builder->channel.id);
    else if (import->layout.where[ROLE_HOST] == NO_COLUMN)
        notes_add(&import->layout.notes, NOTE_NODE_ASSUMED,
                  "A column does not say what it measures, so joules took it for a whole node. "
                  "Name it like node_w, gpu_w or cpu_w, in the file or with --columns.");
}

static bool announce_channels(struct import *import)
{
    devices_name_channels(&import->devices, import->announced);
    for (; import->announced < import->devices.builder_count; import->announced++) {
        struct channel_builder *builder = &import->devices.builders[import->announced];
        if (!builder_describe(builder, &import->rows, import->options->timing,
                              &import->layout.notes))
            return false;
        head_free(&builder->head);
        builder->channel.max_step_s = import->order.spacing.max_step_s;
        emit_channel(import->sink, (int)import->announced, &builder->channel);
        note_assumed_node(import, builder);
        if (builder->energy_flaw)
            notes_add(&import->layout.notes, NOTE_COLUMN_IGNORED,
                      "The energy column %s, so it was left out.", builder->energy_flaw);
    }
    return true;
}

static void emit_waiting(struct import *import)
{
    for (size_t i = 0; i < import->waiting_count; i++) {
        struct channel_builder *builder = &import->devices.builders[import->waiting[i]];
        emit_sample(import->sink, (int)import->waiting[i], &builder->waiting);
        builder->is_waiting = false;
    }
    import->waiting_count = 0;
}

static void take_reading(struct import *import, struct channel_builder *builder, int64_t time_ns,
                         const struct log_reading *reading)
{
    if (!builder->is_waiting) {
        if (time_ns < builder->last_ns || (time_ns == builder->last_ns && !builder->is_own))
            return;
        import->waiting[import->waiting_count++] = (size_t)(builder - import->devices.builders);
    }
    builder_take(builder, time_ns, reading);
    double power_w = reading_power_w(reading);
    if (!isnan(power_w)) {
        import->power_count++;
        import->power_sum_w += power_w;
    } else if (builder->energy_slot != NO_SLOT) {
        import->has_energy |= !isnan(reading->values[builder->energy_slot]);
    }
}

/* A logger may be started again at a slower pace than the head's, which is no row of holes. */
static void follow_pace(struct import *import, double step_s)
{
    double *max_step_s = &import->order.spacing.max_step_s;
    double *recent_s = import->recent_steps_s;
    double run_s = lesser(step_s, lesser(recent_s[0], recent_s[1]));
    recent_s[1] = recent_s[0];
    recent_s[0] = step_s;
    if (run_s <= *max_step_s)
        return;
    *max_step_s = 2 * run_s;
    for (size_t i = 0; i < import->announced; i++) {
        import->devices.builders[i].channel.max_step_s = *max_step_s;
        emit_update(import->sink, (int)i, &import->devices.builders[i].channel);
    }
}

static void take_row(struct import *import, const struct device_row *row)
{
    int64_t time_ns = row->time_ns;
    if (import->announced < import->devices.builder_count && !announce_channels(import))
        return;
    int64_t last_ns = devices_builder(&import->devices, row, import->devices.own_sensor)->last_ns;
    if (!time_order_place(&import->order, &import->scanner, row->line, last_ns, &time_ns))
        return;
    if (row->device == 0 && last_ns != NEVER && time_ns > last_ns)
        follow_pace(import, ns_to_s(time_ns - last_ns));
    if (import->order.count == 1)
        emit_start(import->sink, time_ns);
    if (time_ns == last_ns)
        incidents_add(&import->shared_times, row->line);
    /* Among fine timestamps, two readings at one time are the two sides of a step. */
    if (time_ns != import->waiting_ns || (time_ns == last_ns && !import->order.spacing.coarse))
        emit_waiting(import);
    import->waiting_ns = time_ns;
    for (size_t i = 0; i < import->layout.sensor_count; i++)
        take_reading(import, devices_builder(&import->devices, row, i), time_ns, &row->readings[i]);
}

static bool stream(struct import *import)
{
    struct origin origin = {.rank = -1, .undated = import->layout.time_format.form < TIME_UNIX};
    COPY_STRING(origin.host, devices_common_host(&import->devices));
    emit_origin(import->sink, &origin);
    lines_commit(&import->scanner.lines);
    begin_pass(import);
    for (struct device_row row; device_rows_next(&import->device_rows, &row);)
        take_row(import, &row);
    emit_waiting(import);
    return !import->scanner.lines.failed;
}

/* What only the whole log can show: that it gives no energy, or none to be trusted. */
static bool check_whole(struct import *import)
{
    struct scanner *scanner = &import->scanner;
    const struct incidents *damaged = &import->rows.damaged_lines;
    if (damaged->count > import->rows.count)
        return scanner_fail(
            scanner, damaged->first_line,
            "this line and most others lack a readable time, a device or the %zu "
            "columns of the rest. Remove what is not the table, or name the columns with "
            "--columns",
            import->layout.width);
    bool has_readings = import->power_count > 0 || import->has_energy;
    if (!has_readings && import->rows.damaged_cells.count)
        return scanner_fail(scanner, import->rows.damaged_cells.first_line,
                            "here and in every row, power or energy is not a number in the unit "
                            "of its column. Mend the cells, or name the columns with --columns");
    if (!has_readings)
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
    if (!time_order_finish(&import->order, scanner, &import->layout.notes))
        return false;
    bool coarse = 2 * import->shared_times.count > import->order.count;
    double step_s = import->order.spacing.step_s;
    if (coarse && (step_s == MINUTE_S || step_s == 0) &&
        import->order.first_ns % (MINUTE_S * NS_PER_S) == 0)
        return scanner_fail(
            scanner, import->shared_times.first_line,
            "the times have lost their seconds, as a spreadsheet does when it saves. "
            "Use the original log, or skip the time column with --columns and give "
            "--log-step MS");
    /* A GPU tool takes some milliseconds to go round the GPUs once. */
    int64_t moment_ns = import->layout.tool_vendor ? ONE_ROUND_NS : 0;
    return import->order.newest_ns - import->order.first_ns > moment_ns ||
           scanner_fail(scanner, 0,
                        "all its readings are of one moment, which gives no energy; log over time, "
                        "as with nvidia-smi -lms 100");
}

static void note_shared_times(struct import *import)
{
    const struct incidents *shared = &import->shared_times;
    const struct log_format *format = import->layout.format;
    if (shared->count > 1 && 10 * shared->count > import->order.count)
        notes_add(&import->layout.notes, NOTE_TIMES_SHARED,
                  "Readings of one device that share a timestamp count as one: %lld, from line "
                  "%lld. If they are of different nodes, give each its own file. %s%s.",
                  (long long)shared->count, (long long)shared->first_line,
                  format ? "For finer times, make the log with "
                         : "If of different devices, say which column tells them apart with ",
                  format ? format->command : "--columns");
}

static void finish(struct import *import)
{
    struct notes *notes = &import->layout.notes;
    rows_add_notes(&import->rows, notes);
    device_rows_add_notes(&import->device_rows, notes);
    /* They may be a whole device's, or the log's start or end, and then they leave no gap. */
    int64_t lost = import->rows.damaged_lines.count - import->rows.remark_count;
    bool is_short = lost > 1 && (double)lost > NOTABLE_LOST_SHARE * (double)import->rows.count;
    if (is_short)
        notes_add(notes, NOTE_INCOMPLETE,
                  "Rows that could not be read are left out, so the true energy may be higher: "
                  "%lld of %lld. Mend them, or remove them if they are no readings.",
                  (long long)lost, (long long)lost + import->rows.count);
    note_shared_times(import);
    emit_notes(import->sink, NO_CHANNEL, notes);
    const struct devices *devices = &import->devices;
    for (size_t i = 0; import->layout.hosts_have_own_spans && i < import->announced; i++)
        emit_active_interval(import->sink, (int)i,
                             devices_host_span(devices, devices->builders[i].host));
    emit_stop(import->sink, import->order.newest_ns,
              (struct outcome){.exit_code = -1, .cut_short = is_short});
}

static bool import_table(void *self, struct sink sink)
{
    struct import *import = self;
    import->sink = sink;
    if (!find_layout(&import->scanner, import->options, &import->layout))
        return false;
    rows_begin(&import->rows, &import->scanner, &import->layout);
    if (!find_round_robin(&import->rows, &import->layout, import->options->gpu_count,
                          &import->gpus) ||
        !read_head(import) || !stream(import) || !check_whole(import))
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
    struct import *import = calloc(1, sizeof *import);
    if (!import)
        return fail_out_of_memory(error);
    import->options = options;
    bool ok = scanner_open(&import->scanner, fd, name, options->encoding, error) &&
              read_log(import, sink);
    device_rows_free(&import->device_rows);
    devices_free(&import->devices);
    layout_free(&import->layout);
    scanner_close(&import->scanner);
    free(import);
    return ok;
}
