#include "formats/logs/windows/work_and_tags.h"

#include "base/number.h"
#include "formats/logs/cells/numbers.h"

#include <stdio.h>
#include <strings.h>

/* One row, as it is read. */
struct row_details {
    struct detail_columns *columns;
    struct scanner *scanner;
    struct names *names;
    struct work_counts work;
    struct tags tags;
};

/* What follows the prefix, or NULL. */
static const char *key_after(const char *prefix, const char *heading)
{
    size_t length = strlen(prefix);
    return strncasecmp(heading, prefix, length) == 0 && heading[length] ? heading + length : NULL;
}

bool is_keyed_heading(const char *heading)
{
    return key_after("work.", heading) || key_after("joules_per.", heading) ||
           key_after("tag.", heading);
}

const char *without_formula_guard(const char *cell)
{
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

/* Without the spaces around it, as a cell of its own would be. NULL on failure. */
static const char *intern_key(struct scanner *scanner, struct names *names, const char *text,
                              size_t length)
{
    for (; length > 0 && *text == ' '; length--)
        text++;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    char key[MAX_NAME_BYTES + 1];
    if (length == 0 || length > MAX_NAME_BYTES) {
        scanner_fail(scanner, scanner->lines.number,
                     "a unit of work or a tag's key must have 1 to %d bytes", MAX_NAME_BYTES);
        return NULL;
    }
    snprintf(key, sizeof key, "%.*s", (int)length, text);
    const char *interned = names_intern(names, key);
    if (!interned)
        scanner_fail(scanner, 0, "out of memory");
    return interned;
}

bool detail_columns_find(struct detail_columns *columns, struct scanner *scanner,
                         struct names *names)
{
    for (size_t i = 0; i < scanner->filled; i++) {
        const char *heading = scanner->cells[i];
        const char *tag_key = key_after("tag.", heading);
        const char *key = tag_key ? tag_key : key_after("work.", heading);
        struct name_words words = split_words(heading);
        if (key) {
            key = intern_key(scanner, names, key, strlen(key));
            if (!key || !LIST_APPEND(&columns->keyed, (struct keyed_column){i, key, tag_key}))
                return scanner_fail(scanner, 0, "out of memory");
            columns->width = i + 1;
        } else if (word_in(words.joined, "unit")) {
            columns->unit = i + 1;
        } else if (word_in(words.joined, "work")) {
            columns->work = i + 1;
        } else if (word_in(words.joined, "otherwork")) {
            columns->width = columns->other_work = i + 1;
        }
    }
    /* Either alone is a column of the user's own. */
    if (!columns->unit || !columns->work)
        columns->unit = columns->work = 0;
    size_t last = columns->unit > columns->work ? columns->unit : columns->work;
    columns->width = last > columns->width ? last : columns->width;
    return true;
}

void detail_columns_learn_mark(struct detail_columns *columns, const char *cell)
{
    struct cell_number number;
    if (columns->width > 0 && !columns->decimal_mark && read_cell_number(cell, '.', &number))
        columns->decimal_mark = number.proven_mark;
}

bool lacks_details(const struct detail_columns *columns, const struct scanner *scanner)
{
    return scanner->count < columns->width;
}

static bool add_amount(struct row_details *row, const char *unit, double amount)
{
    struct scanner *scanner = row->scanner;
    for (unsigned i = 0; i < row->work.count; i++) {
        const struct work *known = &row->work.items[i];
        if (known->unit == unit)
            return known->amount == amount ||
                   scanner_fail(scanner, scanner->lines.number,
                                "it gives both %.15g and %.15g %.40s. Make them agree, or remove "
                                "one of the columns",
                                known->amount, amount, unit);
    }
    return work_add(&row->work, unit, amount) ||
           scanner_fail(scanner, scanner->lines.number, "a window counts at most %d units of work",
                        MAX_WORK_UNITS);
}

static bool read_amount(struct row_details *row, const char *unit, const char *cell)
{
    struct scanner *scanner = row->scanner;
    detail_columns_learn_mark(row->columns, cell);
    char mark = row->columns->decimal_mark;
    struct cell_number number;
    if (!read_cell_number(cell, (char)(mark ? mark : '.'), &number) || number.value < 0 ||
        number.unit.dimension != DIMENSION_NONE)
        return scanner_fail(scanner, scanner->lines.number,
                            "\"%.40s\" is not an amount of %.40s. Give a number of 0 or more, or "
                            "leave the cell empty",
                            cell, unit);
    /* Between commas, a point is a decimal one. */
    if (!mark && number.ambiguous_mark &&
        !(number.ambiguous_mark == '.' && scanner->separator == ','))
        return scanner_fail(scanner, scanner->lines.number,
                            "\"%.40s\" can be read in two ways. Say which with --decimal-mark "
                            "point or comma",
                            cell);
    return add_amount(row, unit, number.value);
}

/* `place` is an index + 1, or 0. */
static const char *text_at(const struct row_details *row, size_t place)
{
    return place ? without_formula_guard(scanner_cell(row->scanner, place - 1)) : "";
}

static bool read_first_unit(struct row_details *row)
{
    const char *amount = text_at(row, row->columns->work);
    const char *unit = text_at(row, row->columns->unit);
    if (!*amount)
        return true;
    if (!*unit)
        return scanner_fail(row->scanner, row->scanner->lines.number,
                            "the work \"%.40s\" has no unit; give it one, such as tokens", amount);
    unit = intern_key(row->scanner, row->names, unit, strlen(unit));
    return unit && read_amount(row, unit, amount);
}

/* "samples=8 output tokens=512". A unit may hold spaces and equals signs. */
static bool read_other_units(struct row_details *row)
{
    const char *rest = text_at(row, row->columns->other_work);
    for (const char *equals = rest; (equals = strchr(equals, '=')); equals++) {
        const char *end = equals + 1;
        double amount;
        if (!scan_decimal(&end, &amount) || amount < 0 || (*end && *end != ' '))
            continue;
        const char *unit = intern_key(row->scanner, row->names, rest, (size_t)(equals - rest));
        if (!unit || !add_amount(row, unit, amount))
            return false;
        rest = end;
    }
    return !*rest || scanner_fail(row->scanner, row->scanner->lines.number,
                                  "\"%.40s\" is not work. Give units and amounts of 0 or more, as "
                                  "in samples=8 tokens=512",
                                  rest + strspn(rest, " "));
}

static bool read_tag(struct row_details *row, struct tag tag)
{
    struct scanner *scanner = row->scanner;
    if (strlen(tag.value) > MAX_NAME_BYTES)
        return scanner_fail(scanner, scanner->lines.number,
                            "the value of the tag %.40s must have at most %d bytes", tag.key,
                            MAX_NAME_BYTES);
    return tags_set(&row->tags, tag) ||
           scanner_fail(scanner, scanner->lines.number, "a window takes at most %d tags", MAX_TAGS);
}

static bool keep(const struct row_details *row, struct window_file *file)
{
    struct listed_window *window = &file->windows.items[file->windows.count - 1];
    window->first_work = file->work.count;
    for (; window->work_count < row->work.count; window->work_count++)
        if (!LIST_APPEND(&file->work, row->work.items[window->work_count]))
            return false;
    window->tags = row->tags.count > 0 ? tags_copy(&row->tags) : NULL;
    return window->tags || row->tags.count == 0;
}

bool read_work_and_tags(struct detail_columns *columns, struct scanner *scanner,
                        struct window_file *file)
{
    struct row_details row = {columns, scanner, .names = &file->names};
    bool ok = read_first_unit(&row) && read_other_units(&row);
    for (size_t i = 0; ok && i < columns->keyed.count; i++) {
        const struct keyed_column *column = &columns->keyed.items[i];
        const char *cell = text_at(&row, column->index + 1);
        if (*cell)
            ok = column->is_tag ? read_tag(&row, (struct tag){column->key, cell})
                                : read_amount(&row, column->key, cell);
    }
    return ok && (keep(&row, file) || scanner_fail(scanner, 0, "out of memory"));
}
