/* Finds the header among titles and remarks, and takes an excerpt of the rows under it. */
#include "import/layout.h"

#include "base/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEARCHED_LINES 1000
#define MAX_EXCERPT_CELLS 100000

static size_t count_values(const struct sheet *sheet)
{
    size_t count = 0;
    for (size_t i = 0; i < sheet->filled; i++)
        count += is_value(sheet->cells[i]);
    return count;
}

/* A script that puts the time before every line puts it before the header too. */
static bool begins_with_stamp(const struct sheet *sheet)
{
    double scale_s;
    return stamp_form_of(sheet->cells[0], '.', &scale_s) > STAMP_ELAPSED;
}

static const char *column_name(const struct sheet *sheet, size_t index)
{
    return index == 0 && begins_with_stamp(sheet) ? "timestamp" : sheet_cell(sheet, index);
}

/* How much the row looks like a header: 0 if it cannot be one. */
static size_t score_header(const struct sheet *sheet, bool *has_measure)
{
    *has_measure = false;
    if (count_values(sheet) > (size_t)begins_with_stamp(sheet))
        return 0;
    size_t score = 0;
    for (size_t i = 0; i < sheet->filled; i++) {
        struct column column;
        describe_column(sheet->cells[i], &column);
        *has_measure |= is_measure(&column);
        score +=
            (size_t)(column.role != ROLE_NONE) + is_measure(&column) + (column.role == ROLE_TIME);
    }
    return score;
}

static uint64_t hash_names(const struct sheet *sheet)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < sheet->filled; i++) {
        struct words words;
        split_words(column_name(sheet, i), &words);
        hash = 31 * hash + hash_string(words.joined);
    }
    return hash | 1;
}

uint64_t hash_header(const struct sheet *sheet)
{
    bool has_measure;
    return score_header(sheet, &has_measure) && has_measure ? hash_names(sheet) : 0;
}

static bool is_data(const struct sheet *sheet)
{
    size_t values = sheet->comment ? 0 : count_values(sheet);
    if (values == 1 && begins_with_stamp(sheet))
        return sheet->count > 1 && !hash_header(sheet);
    return values > 0;
}

/* The commonest number of cells in a row of data, less a last column that is always empty. */
static bool find_width(struct sheet *sheet, size_t *width, size_t *filled)
{
    struct {
        uint16_t rows, filled;
    } *widths = calloc(MAX_COLUMNS + 1, sizeof *widths);
    if (!widths)
        return fail_out_of_memory(sheet->lines.error);
    *width = 0;
    for (lines_rewind(&sheet->lines); sheet_next(sheet) && sheet->lines.number < SEARCHED_LINES;) {
        if (!is_data(sheet) || (!sheet->ended && *width))
            continue;
        if (++widths[sheet->count].rows >= widths[*width].rows)
            *width = sheet->count;
        if (sheet->filled > widths[sheet->count].filled)
            widths[sheet->count].filled = (uint16_t)sheet->filled;
    }
    *filled = widths[*width].filled;
    free(widths);
    return !sheet->lines.failed;
}

/* Titles have too few cells to be it. Of the others, the first that is most like one. */
static int64_t find_header_line(struct sheet *sheet, size_t filled)
{
    int64_t line = 0;
    size_t best = 0;
    size_t data_rows = 0;
    for (lines_rewind(&sheet->lines); sheet_next(sheet) && sheet->lines.number < SEARCHED_LINES;) {
        bool has_measure;
        size_t score = 2 * sheet->filled > filled ? score_header(sheet, &has_measure) : 0;
        if (score > 0 && sheet->filled >= filled)
            score += MAX_COLUMNS * (has_measure ? 4 : 1);
        if (score > best) {
            best = score;
            line = sheet->lines.number;
        }
        data_rows += line && is_data(sheet) && sheet->filled >= filled;
        if (data_rows > 1)
            break;
    }
    return line;
}

/* As dmon has under its header: "# Idx W C %". */
static void take_units_row(const struct sheet *sheet, struct layout *layout)
{
    if (count_values(sheet) > 0 || hash_header(sheet) == layout->header_hash)
        return;
    for (size_t i = 0; i < layout->width; i++) {
        struct words words;
        split_words(sheet_cell(sheet, i), &words);
        if (words.count != 1 || !find_unit(words.items[0]).dimension)
            continue;
        char name[128];
        snprintf(name, sizeof name, "%s [%s]", layout->columns[i].title, words.items[0]);
        if (!layout->columns[i].unit.dimension || is_measure(&layout->columns[i]))
            describe_column(name, &layout->columns[i]);
    }
}

static void take_header(struct sheet *sheet, struct layout *layout)
{
    for (lines_rewind(&sheet->lines); sheet_next(sheet);)
        if (sheet->lines.number == layout->header_line)
            break;
    layout->header_hash = hash_names(sheet);
    layout->header_width = sheet->filled;
    for (size_t i = 0; i < layout->width; i++)
        describe_column(column_name(sheet, i), &layout->columns[i]);
    if (sheet_next(sheet))
        take_units_row(sheet, layout);
}

static bool take_excerpt(struct sheet *sheet, const struct layout *layout, struct excerpt *excerpt)
{
    excerpt->width = layout->width;
    for (lines_rewind(&sheet->lines); excerpt->row_count < MAX_SAMPLED_ROWS &&
                                      excerpt->cells.count < MAX_EXCERPT_CELLS &&
                                      sheet_next(sheet);) {
        if (sheet->lines.number <= layout->header_line || !fits_layout(sheet, layout) ||
            !is_data(sheet) || (!sheet->ended && excerpt->row_count > 1))
            continue;
        if (excerpt->row_count++ == 0)
            excerpt->first_line = sheet->lines.number;
        for (size_t i = 0; i < layout->width; i++) {
            char **cell = LIST_ADD(&excerpt->cells);
            if (!cell || !(*cell = strdup(sheet->cells[i])))
                return fail_out_of_memory(sheet->lines.error);
        }
    }
    return !sheet->lines.failed;
}

bool find_header(struct sheet *sheet, struct layout *layout, struct excerpt *excerpt)
{
    size_t filled = 0;
    if (!find_width(sheet, &layout->width, &filled))
        return false;
    if (layout->width == 0)
        return sheet_fail(sheet, 0, "%s; give a log with rows of time and power",
                          sheet->lines.number ? "it holds no rows of numbers" : "it is empty");
    layout->columns = calloc(layout->width, sizeof *layout->columns);
    if (!layout->columns)
        return fail_out_of_memory(sheet->lines.error);
    for (size_t i = 0; i < layout->width; i++)
        describe_column("", &layout->columns[i]);
    layout->filled_width = filled;
    layout->header_line = find_header_line(sheet, filled);
    if (layout->header_line)
        take_header(sheet, layout);
    if (!take_excerpt(sheet, layout, excerpt))
        return false;
    return excerpt->row_count > 0 ||
           sheet_fail(sheet, layout->header_line,
                      "no rows of numbers follow this header; give a log with readings in it");
}
