/* The parsers of one cell: numbers, dates, timestamps and column names. */
#include "base/utf8.h"
#include "formats/logs/cells/timestamps.h"
#include "formats/logs/layout/column_names.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The short cut for a timestamp in the same minute as the last must agree with the long way. */
static void check_timestamps(char *text)
{
    struct time_reader times = {.format = {.decimal_mark = '.', .scale_s = 1, .utc = true}};
    char *next = strchr(text, '\n');
    if (next)
        *next++ = '\0';
    times.format.form = time_form_of(text, '.', &times.format.scale_s);
    struct time_reader fresh = times;
    int64_t time_ns;
    int64_t fresh_ns;
    if (read_timestamp(&times, text, &time_ns) && next && times.format.form == TIME_DATE &&
        read_timestamp(&times, next, &time_ns) && read_timestamp(&fresh, next, &fresh_ns))
        require(time_ns == fresh_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    if (!text)
        return 0;
    struct cell_number number;
    require(!read_cell_number(text, '.', &number) || isfinite(number.value));
    require(!read_cell_number(text, ',', &number) || isfinite(number.value));
    for (enum date_order order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_YMD; order++) {
        struct date date;
        require(!parse_date(text, order, &date) || date.wall_ns >= 0);
    }
    struct log_column column = describe_column(text);
    require(column.slot < SLOT_COUNT);
    char label[7];
    COPY_UTF8(label, text);
    check_timestamps(text);
    free(text);
    return 0;
}
