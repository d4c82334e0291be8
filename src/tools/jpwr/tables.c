#include "tools/jpwr/tables.h"

#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NULL where jpwr has no column: another source's channel, or the module around a device. */
static const char *label_for(const struct jpwr_method *method, const struct channel *channel)
{
    size_t length = strlen(method->id_prefix);
    if (strncmp(channel->id, method->id_prefix, length) != 0)
        return NULL;
    if (method->named_by_label)
        return channel->name;
    return kind_is_accelerator(channel->kind) ? channel->id + length : NULL;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct jpwr_column *)left)->name,
                      ((const struct jpwr_column *)right)->name);
}

bool jpwr_add_columns(struct jpwr_tables *tables, const struct jpwr_method *method,
                      const struct monitor *monitor, struct error *error)
{
    size_t before = tables->columns.count;
    for (size_t i = 0; i < monitor_channel_count(monitor); i++) {
        const char *label = label_for(method, monitor_channel(monitor, i));
        if (!label)
            continue;
        struct jpwr_column *column = LIST_ADD(&tables->columns);
        if (!column)
            return fail_out_of_memory(error);
        snprintf(column->name, sizeof column->name, "%s:%s", method->name, label);
        column->channel_index = i;
        column->in_counter_table = method->has_counter_table;
        tables->counter_columns += method->has_counter_table;
    }
    size_t count = tables->columns.count - before;
    if (count == 0)
        return fail(error, "the method %s finds no device; 'joules list' says why", method->name);
    /* A monitor lists the job's GPUs first. */
    if (!method->named_by_label)
        qsort(tables->columns.items + before, count, sizeof(struct jpwr_column), compare_names);
    return true;
}

static void fill_power(struct jpwr_tables *tables, const struct power_rows *rows)
{
    struct frame *frame = &tables->frames[TABLE_POWER];
    frame->names[0] = "timestamps";
    for (size_t i = 0; i < tables->columns.count; i++)
        frame->names[1 + i] = tables->columns.items[i].name;
    double *cell = frame->cells;
    for (size_t row = 0; row < frame->height; row++) {
        const double *all = power_rows_at(rows, row);
        *cell++ = all[0];
        for (size_t i = 0; i < tables->columns.count; i++)
            *cell++ = all[1 + tables->columns.items[i].channel_index];
    }
}

/* A counter that stood still or jumped has measured nothing, which is not 0. */
static double counter_j(const struct channel_summary *channel)
{
    bool failed =
        notes_have_any(&channel->notes, NOTES_COUNTER_FAILED) || channel->figures.counter_j == 0;
    return failed ? NAN : channel->figures.counter_j;
}

static void fill_energies(struct jpwr_tables *tables, const struct summary *summary)
{
    struct frame *energy = &tables->frames[TABLE_ENERGY];
    struct frame *counter = &tables->frames[TABLE_COUNTER];
    energy->is_series = true;
    for (size_t i = 0, counted = 0; i < tables->columns.count; i++) {
        const struct jpwr_column *column = &tables->columns.items[i];
        const struct channel_summary *channel = &summary->channels.items[column->channel_index];
        energy->names[i] = column->name;
        energy->cells[i] = channel->figures.energy_j / JOULES_PER_WH;
        if (column->in_counter_table) {
            counter->names[counted] = column->name;
            counter->cells[counted++] = counter_j(channel) / JOULES_PER_WH;
        }
    }
}

bool jpwr_fill_tables(struct jpwr_tables *tables, const struct power_rows *rows,
                      const struct summary *summary)
{
    size_t count = tables->columns.count;
    if (!frame_init(&tables->frames[TABLE_POWER], 1 + count, power_rows_count(rows)) ||
        !frame_init(&tables->frames[TABLE_ENERGY], count, 1) ||
        !frame_init(&tables->frames[TABLE_COUNTER], tables->counter_columns, 1))
        return false;
    fill_power(tables, rows);
    fill_energies(tables, summary);
    return true;
}

void jpwr_tables_free(struct jpwr_tables *tables)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        frame_free(&tables->frames[i]);
    free(tables->columns.items);
}

void jpwr_print_tables(const struct jpwr_tables *tables, struct text *out)
{
    static const char *const titles[TABLE_COUNT] = {"Power data:\n", "Energy data:\n",
                                                    "Additional data:\nenergy_from_counter:\n"};
    for (size_t i = 0; i < TABLE_COUNT && tables->frames[i].width > 0; i++) {
        text_add(out, titles[i]);
        frame_render_text(&tables->frames[i], out);
    }
}

void jpwr_warn(const struct jpwr_tables *tables, const struct summary *summary)
{
    for (size_t i = 0; i < summary->notes.list.count; i++)
        if (!note_is_in(&summary->notes.list.items[i], NOTES_ON_JOB_TOTAL))
            complain("%s", summary->notes.list.items[i].text);
    for (size_t i = 0; i < tables->columns.count; i++) {
        const struct jpwr_column *column = &tables->columns.items[i];
        const struct notes *notes = &summary->channels.items[column->channel_index].notes;
        for (size_t j = 0; j < notes->list.count; j++)
            complain("%s: %s", column->name, notes->list.items[j].text);
    }
}
