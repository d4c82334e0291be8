/* Finds where a log keeps its times, and how it spells them. */
#include "formats/logs/layout/layout.h"

#include "base/ascii.h"

/* By the first cell that has one, since a row may be damaged. */
static struct time_format find_format(const struct log_layout *layout, size_t index)
{
    const struct log_column *column = &layout->columns[index];
    struct time_format format = {.decimal_mark = layout->decimal_mark, .utc = column->utc};
    for (size_t row = 0; row < layout->excerpt.row_count && !format.form; row++)
        find_time_form(excerpt_cell(layout, row, index), column->unit, &format);
    return format;
}

/* Of several time columns, one that resolves the rows, and then one that gives the date. */
static size_t rank_time_column(const struct log_layout *layout, size_t index,
                               const struct time_format *format)
{
    const struct log_column *column = &layout->columns[index];
    bool named = column->role == ROLE_TIME;
    bool plain = format->form == TIME_DATE || format->form == TIME_OF_DAY ||
                 (format->form == TIME_UNIX && !column->title[0]);
    if (format->form == TIME_NONE || !(named || (plain && column->role == ROLE_NONE)))
        return 0;
    if (format->form == TIME_ELAPSED && format->scale_s == 0)
        return 1;
    /* "time_ms" may be how long each step took, which falls about as often as it rises. */
    struct column_statistics cells = excerpt_statistics(layout, index);
    if (format->form == TIME_ELAPSED && 5 * cells.falls > cells.changes)
        return 2;
    return 2 + 16 * cells.changes + 8 * named + format->form;
}

static void choose_columns(struct log_layout *layout, bool named_by_user)
{
    size_t best = 0;
    for (size_t i = 0; i < layout->width; i++) {
        const struct log_column *column = &layout->columns[i];
        if (named_by_user && column->role != ROLE_TIME)
            continue;
        if (column->role == ROLE_TIME && !column->unit.dimension &&
            is_day(excerpt_cell(layout, 0, i))) {
            layout->date_column = (int)i;
            continue;
        }
        struct time_format format = find_format(layout, i);
        size_t rank = rank_time_column(layout, i, &format);
        if (rank > best) {
            best = rank;
            layout->where[ROLE_TIME] = (int)i;
            layout->time_format = format;
        }
    }
    if (layout->date_column != NO_COLUMN && layout->time_format.form == TIME_OF_DAY)
        layout->time_format.form = TIME_DATE;
    else
        layout->date_column = NO_COLUMN;
}

/* As from `while true; do date; rocm-smi --csv; done`. */
static void find_times_on_own_lines(struct scanner *scanner, struct log_layout *layout)
{
    struct time_format format = {.decimal_mark = '.'};
    int count = 0;
    for (lines_rewind(&scanner->lines); count < 2 && scanner_next(scanner);) {
        if (scanner->filled > 1)
            continue;
        format.form = time_form_of(scanner->cells[0], '.', &format.scale_s);
        count += format.form > TIME_ELAPSED;
    }
    layout->times_on_own_lines = count == 2 && layout->width > 1;
    if (layout->times_on_own_lines)
        layout->time_format = format;
}

static bool find_date_order(struct scanner *scanner, struct log_layout *layout)
{
    struct date_evidence evidence = {0};
    char example[48] = "";
    int64_t line = 0;
    for (lines_rewind(&scanner->lines); scanner_next(scanner);) {
        if (layout->times_on_own_lines ? scanner->filled > 1 : !fits_layout(scanner, layout))
            continue;
        char room[96];
        const char *text = timestamp_text(scanner, layout, room);
        struct date date;
        if (!evidence.matters) {
            if (parse_date(text, DATE_ORDER_DMY, &date) && !date.order_matters)
                return true;
            line = scanner->lines.number;
            COPY_UTF8(example, text);
        }
        date_evidence_add(&evidence, text);
    }
    return date_evidence_decide(&evidence, lines_all_read(&scanner->lines),
                                &layout->time_format.date_order) ||
           scanner_fail(scanner, line,
                        "the date in \"%s\" can be read in more than one order. Say which with "
                        "--date-order dmy, mdy or ymd",
                        example);
}

static bool refuse_unreadable_times(struct scanner *scanner, const struct log_layout *layout)
{
    for (size_t i = 0; i < layout->width; i++)
        if (layout->columns[i].role == ROLE_TIME && has_digit(excerpt_cell(layout, 0, i)))
            return scanner_fail(
                scanner, layout->excerpt.first_line,
                "\"%.40s\" is not a time that joules can read. Write times as "
                "2024-12-31 23:59:59.9 or in Unix seconds, or give the time between "
                "readings with --log-step MS",
                excerpt_cell(layout, 0, i));
    return true;
}

bool find_time_columns(struct scanner *scanner, const struct import_options *options,
                       struct log_layout *layout)
{
    struct time_format *format = &layout->time_format;
    choose_columns(layout, options->columns);
    if (format->form == TIME_ELAPSED && format->scale_s == 0) {
        if (options->log_step_s <= 0)
            return scanner_fail(
                scanner, layout->excerpt.first_line,
                "the times in column %d (\"%s\") have no unit. Name that column time_s or time_ms "
                "with --columns; if they are a spreadsheet's day numbers, save them as dates; or "
                "give the time between readings with --log-step MS",
                layout->where[ROLE_TIME] + 1, layout->columns[layout->where[ROLE_TIME]].title);
        format->form = TIME_NONE;
        layout->where[ROLE_TIME] = NO_COLUMN;
    }
    if (format->form == TIME_NONE)
        find_times_on_own_lines(scanner, layout);
    if (format->form == TIME_NONE)
        return options->log_step_s > 0 || refuse_unreadable_times(scanner, layout);
    format->date_order = options->date_order;
    return format->form != TIME_DATE || format->date_order || find_date_order(scanner, layout);
}
