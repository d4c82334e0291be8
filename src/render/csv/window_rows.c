#include "render/csv/window_rows.h"

#include "base/clock.h"
#include "base/escape.h"

#include <math.h>

#define FIXED_COLUMNS 19

static void add_text(struct text *out, const struct window_columns *columns, const char *string)
{
    (columns->is_for_programs ? add_quoted_csv_field : add_csv_field)(out, string);
}

static void add_fixed(struct text *out, double value, int decimals)
{
    text_add_char(out, ',');
    if (isfinite(value))
        text_add_decimal(out, value, decimals);
}

/* For work, whose scale is the user's: a floating-point operation takes picojoules. */
static void add_significant(struct text *out, double value, int digits)
{
    text_add_char(out, ',');
    if (isfinite(value))
        text_printf(out, "%.*g", digits, value);
}

/* A second unit gets no row of its own, because adding up the rows would count the energy twice. */
static void add_work(struct text *out, const struct window_columns *columns,
                     const struct total *total, const struct work_counts *work)
{
    if (work->count == 0) {
        text_add(out, ",,,,,");
        return;
    }
    text_add_char(out, ',');
    add_text(out, columns, work->items[0].unit);
    add_significant(out, work->items[0].amount, 15);
    add_significant(out, joules_per_unit(total, &work->items[0]), 9);
    add_significant(out, units_per_second(total, &work->items[0]), 9);

    struct text others = {0};
    for (unsigned i = 1; i < work->count; i++)
        text_printf(&others, "%s%s=%.15g", i > 1 ? " " : "", work->items[i].unit,
                    work->items[i].amount);
    text_add_char(out, ',');
    add_text(out, columns, text_string(&others));
    out->failed |= others.failed;
    text_free(&others);
}

static void add_unit_cells(struct text *out, const struct window_row *row, const char *unit)
{
    const struct work_counts *work = &row->mark->work;
    for (unsigned i = 0; i < work->count; i++) {
        if (strcmp(work->items[i].unit, unit) == 0) {
            add_significant(out, work->items[i].amount, 15);
            add_significant(out, joules_per_unit(&row->total, &work->items[i]), 9);
            return;
        }
    }
    text_add(out, ",,");
}

static void add_tag_cell(struct text *out, const struct window_columns *columns,
                         const struct window_row *row, const char *key)
{
    const struct tags *tags = row->mark->tags;
    text_add_char(out, ',');
    for (unsigned i = 0; tags && i < tags->count; i++)
        if (strcmp(tags->items[i].key, key) == 0)
            add_text(out, columns, tags->items[i].value);
}

static void ensure_column(struct window_columns *columns, bool is_tag, const char *text)
{
    for (unsigned i = 0; i < columns->count; i++)
        if (columns->keys[i].is_tag == is_tag && strcmp(columns->keys[i].text, text) == 0)
            return;
    if (columns->count == MAX_COLUMN_KEYS || strlen(text) > MAX_NAME_BYTES) {
        columns->overflowed = true;
        return;
    }
    struct column_key *key = &columns->keys[columns->count++];
    key->is_tag = is_tag;
    COPY_STRING(key->text, text);
}

size_t window_rows_width(const struct window_columns *columns)
{
    size_t width = FIXED_COLUMNS;
    for (unsigned i = 0; i < columns->count; i++)
        width += columns->keys[i].is_tag ? 1 : 2;
    return width;
}

static void add_heading(struct text *out, const struct window_columns *columns, const char *prefix,
                        const struct column_key *key)
{
    char heading[sizeof "joules_per." + sizeof key->text];
    stpcpy(stpcpy(heading, prefix), key->text);
    text_add_char(out, ',');
    add_text(out, columns, heading);
}

void window_rows_header(const struct window_columns *columns, struct text *out)
{
    text_add(out, "name,start,end,host,count,duration_s,energy_j,uncertainty_j,mean_power_w,"
                  "estimated,unit,work,joules_per_unit,units_per_second,other_work,complete,"
                  "joules_per_unit_uncertainty,share_j,concurrency");
    for (unsigned i = 0; i < columns->count; i++) {
        const struct column_key *key = &columns->keys[i];
        add_heading(out, columns, key->is_tag ? "tag." : "work.", key);
        if (!key->is_tag)
            add_heading(out, columns, "joules_per.", key);
    }
    text_add_char(out, '\n');
}

void window_rows_add(const struct window_row *row, struct window_columns *columns, struct text *out)
{
    const struct mark *mark = row->mark;
    add_text(out, columns, mark->name);
    add_fixed(out, row->begin_unix_s, 6);
    add_fixed(out, row->begin_unix_s + ns_to_s(mark->end_ns - mark->begin_ns), 6);
    text_add_char(out, ',');
    add_text(out, columns, row->host);
    text_add_char(out, ',');
    text_add_integer(out, mark->type == MARK_BIN ? mark->count : 1);
    add_fixed(out, row->total.duration_s, 9);
    add_fixed(out, row->total.energy_j, 9);
    add_fixed(out, row->total.uncertainty_j, 9);
    add_fixed(out, row->total.mean_power_w, 6);
    text_add(out, row->estimated ? ",true" : ",false");
    add_work(out, columns, &row->total, &mark->work);
    text_add(out, row->complete ? ",true" : ",false");
    struct work first = mark->work.count > 0 ? mark->work.items[0] : (struct work){0};
    add_significant(out, joules_per_unit_uncertainty(&row->total, &first), 9);
    add_fixed(out, row->share_j, 9);
    add_fixed(out, row->concurrency, 6);
    for (unsigned i = 0; i < mark->work.count; i++)
        ensure_column(columns, false, mark->work.items[i].unit);
    for (unsigned i = 0; mark->tags && i < mark->tags->count; i++)
        ensure_column(columns, true, mark->tags->items[i].key);
    for (unsigned i = 0; i < columns->count; i++) {
        if (columns->keys[i].is_tag)
            add_tag_cell(out, columns, row, columns->keys[i].text);
        else
            add_unit_cells(out, row, columns->keys[i].text);
    }
    text_add_char(out, '\n');
}
