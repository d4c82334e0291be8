/* The parsers of one cell: numbers, dates, stamps and column names. */
#include "base/utf8.h"
#include "formats/logs/column_names.h"
#include "formats/logs/stamps.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The short cut for a stamp in the same minute as the last must agree with the long way. */
static void check_stamps(char *text)
{
    struct stamps stamps = {.format = {.decimal_mark = '.', .scale_s = 1, .utc = true}};
    char *next = strchr(text, '\n');
    if (next)
        *next++ = '\0';
    stamps.format.form = stamp_form_of(text, '.', &stamps.format.scale_s);
    struct stamps fresh = stamps;
    int64_t time_ns;
    int64_t fresh_ns;
    if (stamps_read(&stamps, text, &time_ns) && next && stamps.format.form == STAMP_DATE &&
        stamps_read(&stamps, next, &time_ns) && stamps_read(&fresh, next, &fresh_ns))
        require(time_ns == fresh_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    if (!text)
        return 0;
    struct amount amount;
    require(!read_amount(text, '.', &amount) || isfinite(amount.value));
    require(!read_amount(text, ',', &amount) || isfinite(amount.value));
    for (enum date_order order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_YMD; order++) {
        struct date date;
        require(!parse_date(text, order, &date) || date.wall_ns >= 0);
    }
    struct column column = describe_column(text);
    require(column.slot < SLOT_COUNT);
    char label[7];
    COPY_UTF8(label, text);
    check_stamps(text);
    free(text);
    return 0;
}
