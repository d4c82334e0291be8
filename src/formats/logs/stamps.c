#include "formats/logs/stamps.h"

#include "base/ascii.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HOUR_NS (3600 * NS_PER_S)
#define DAY_NS (24 * HOUR_NS)
#define EARLIEST_UNIX_S 946684800.0 /* the year 2000 */
#define JITTER_NS (60 * NS_PER_S)   /* rows this far out of order are not an hour later */

enum stamp_form stamp_form_of(const char *text, char decimal_mark, double *scale_s)
{
    struct date date;
    for (enum date_order order = DATE_ORDER_DMY; order <= DATE_ORDER_YMD; order++)
        if (parse_date(text, order, &date) && date.has_time)
            return date.has_day ? STAMP_DATE : STAMP_OF_DAY;
    struct amount amount;
    if (!read_amount(text, decimal_mark, &amount))
        return STAMP_NONE;
    static const double scales_s[] = {1, 1e-3, 1e-6, 1e-9};
    for (size_t i = 0; i < 4; i++) {
        double time_s = amount.value * scales_s[i];
        if (time_s >= EARLIEST_UNIX_S && time_s < ns_to_s(LATEST_TIME_NS)) {
            *scale_s = scales_s[i];
            return STAMP_UNIX;
        }
    }
    return STAMP_ELAPSED;
}

void find_time_form(const char *cell, struct unit named, struct stamp_format *format)
{
    format->form = stamp_form_of(cell, format->decimal_mark, &format->scale_s);
    struct amount amount;
    if (format->form == STAMP_ELAPSED && read_amount(cell, format->decimal_mark, &amount)) {
        struct unit unit = amount.unit.dimension ? amount.unit : named;
        format->scale_s = unit.dimension == DIMENSION_TIME ? unit.scale : 0;
    } else if (format->form == STAMP_UNIX && named.dimension == DIMENSION_TIME &&
               named.scale < format->scale_s) {
        /* Uptime in ns can be as large as Unix time in ms. */
        format->form = STAMP_ELAPSED;
        format->scale_s = named.scale;
    }
}

bool is_value(const char *cell)
{
    double scale_s;
    return has_digit(cell) && stamp_form_of(cell, '.', &scale_s) != STAMP_NONE;
}

static bool read_number(const struct stamp_format *format, const char *text, int64_t *time_ns)
{
    struct amount amount;
    if (!read_amount(text, format->decimal_mark, &amount))
        return false;
    if (amount.unit.dimension && amount.unit.dimension != DIMENSION_TIME)
        return false;
    double time_s = amount.value * (amount.unit.dimension ? amount.unit.scale : format->scale_s);
    double earliest_s = format->form == STAMP_UNIX ? EARLIEST_UNIX_S : -1e6;
    if (time_s < earliest_s || time_s >= ns_to_s(LATEST_TIME_NS))
        return false;
    *time_ns = llround(time_s * 1e6) * NS_PER_US; /* a double holds Unix time no finer */
    return true;
}

static int64_t zone_at_ns(int64_t unix_ns)
{
    time_t seconds = unix_ns / NS_PER_S;
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff * NS_PER_S : 0;
}

/* When summer time ends an hour comes twice, and only the order of the rows tells which is meant.
 */
static int64_t choose_round(struct stamps *stamps, int64_t first_ns, int64_t second_ns)
{
    if (!stamps->started && !stamps->format.second_round)
        stamps->open_fold_ns = second_ns - first_ns;
    bool second =
        stamps->started ? first_ns < stamps->previous_ns - JITTER_NS : stamps->format.second_round;
    if (second)
        stamps->open_fold_ns = 0;
    return second ? second_ns : first_ns;
}

/* A log that leaves the repeated hour without having gone back began in its second round. */
static void leave_fold(struct stamps *stamps, int64_t time_ns)
{
    if (stamps->open_fold_ns && time_ns - stamps->previous_ns >= stamps->open_fold_ns) {
        stamps->shift_ns = -stamps->open_fold_ns;
        stamps->format.second_round = true;
    }
    stamps->open_fold_ns = 0;
}

static int64_t local_to_unix_ns(struct stamps *stamps, int64_t wall_ns)
{
    if (!stamps->started)
        tzset();
    int64_t before_ns = zone_at_ns(wall_ns - DAY_NS);
    int64_t after_ns = zone_at_ns(wall_ns + DAY_NS);
    int64_t time_ns = wall_ns - before_ns;
    if (before_ns != after_ns && zone_at_ns(wall_ns - after_ns) == after_ns) {
        if (zone_at_ns(time_ns) == before_ns)
            return choose_round(stamps, time_ns, wall_ns - after_ns);
        time_ns = wall_ns - after_ns;
    }
    leave_fold(stamps, time_ns);
    return time_ns + stamps->shift_ns;
}

/* A time with no date comes round again every day; one with no hour, every hour. */
static int64_t unwrap_ns(struct stamps *stamps, const struct date *date)
{
    int64_t round_ns = date->has_hour ? DAY_NS : HOUR_NS;
    int64_t step_ns = date->wall_ns + stamps->shift_ns - stamps->previous_ns;
    if (stamps->started && step_ns < -round_ns / 2 && stamps->shift_ns < LATEST_TIME_NS)
        stamps->shift_ns += round_ns;
    else if (stamps->started && step_ns > round_ns - JITTER_NS)
        stamps->shift_ns -= round_ns;
    return date->wall_ns + stamps->shift_ns;
}

static bool read_same_minute(const struct stamps *stamps, const char *text, int64_t *time_ns)
{
    if (!stamps->seconds_to || strncmp(text, stamps->minute_text, stamps->seconds_from) != 0)
        return false;
    const char *rest = text + stamps->seconds_from;
    const char *tail = stamps->minute_text + stamps->seconds_to;
    int64_t seconds_ns;
    if (!scan_seconds(&rest, &seconds_ns) || ((*rest || *tail) && strcmp(rest, tail) != 0))
        return false;
    *time_ns = stamps->minute_ns + seconds_ns;
    return true;
}

static bool read_date(struct stamps *stamps, const char *text, int64_t *time_ns)
{
    struct date date;
    if (!parse_date(text, stamps->format.date_order, &date) ||
        date.has_day != (stamps->format.form == STAMP_DATE))
        return false;
    if (!date.has_day)
        *time_ns = unwrap_ns(stamps, &date);
    else if (date.zoned || stamps->format.utc)
        *time_ns = date.wall_ns - date.zone_ns;
    else
        *time_ns = local_to_unix_ns(stamps, date.wall_ns);

    size_t size = strlen(text) + 1;
    stamps->seconds_to = 0;
    if (size <= sizeof stamps->minute_text) {
        memcpy(stamps->minute_text, text, size);
        stamps->seconds_from = date.seconds_from;
        stamps->seconds_to = date.seconds_to;
        stamps->minute_ns = *time_ns - date.seconds_ns;
    }
    return true;
}

bool stamps_read(struct stamps *stamps, const char *text, int64_t *time_ns)
{
    if (stamps->format.form == STAMP_UNIX || stamps->format.form == STAMP_ELAPSED)
        return read_number(&stamps->format, text, time_ns);
    if (!read_same_minute(stamps, text, time_ns) && !read_date(stamps, text, time_ns))
        return false;
    stamps->started = true;
    stamps->previous_ns = *time_ns;
    return true;
}

/* Nobody puts the month first with dots, or a short year first without dashes. */
static bool is_customary(const char *text, enum date_order order)
{
    const char *joint = strpbrk(text, "./-");
    if (order == DATE_ORDER_MDY)
        return !joint || *joint != '.';
    return order == DATE_ORDER_DMY || (joint && *joint == '-');
}

void order_evidence_add(struct order_evidence *evidence, const char *text)
{
    struct date dates[DATE_ORDER_YMD + 1];
    bool fits[DATE_ORDER_YMD + 1] = {0};
    bool any = false;
    for (enum date_order order = DATE_ORDER_DMY; order <= DATE_ORDER_YMD; order++) {
        fits[order] = parse_date(text, order, &dates[order]);
        if (fits[order] && !dates[order].order_matters)
            return;
        fits[order] = fits[order] && is_customary(text, order);
        any = any || fits[order];
    }
    for (enum date_order order = DATE_ORDER_DMY; any && order <= DATE_ORDER_YMD; order++) {
        evidence->ruled_out[order] |= !fits[order];
        if (!fits[order])
            continue;
        if (!evidence->matters)
            evidence->first_ns[order] = dates[order].wall_ns;
        int64_t reach_ns = llabs(dates[order].wall_ns - evidence->first_ns[order]);
        if (reach_ns > evidence->reach_ns[order])
            evidence->reach_ns[order] = reach_ns;
    }
    evidence->matters |= any;
}

bool order_evidence_decide(const struct order_evidence *evidence, bool complete,
                           enum date_order *order)
{
    if (!evidence->matters)
        return true;
    /* The right order makes midnight a step of a day, not of a month. */
    enum date_order best = DATE_ORDER_UNKNOWN;
    bool tied = false;
    for (enum date_order next = DATE_ORDER_DMY; next <= DATE_ORDER_YMD; next++) {
        if (evidence->ruled_out[next])
            continue;
        if (!best || evidence->reach_ns[next] < evidence->reach_ns[best]) {
            best = next;
            tied = false;
        } else if (evidence->reach_ns[next] == evidence->reach_ns[best]) {
            tied |= !complete || evidence->first_ns[next] != evidence->first_ns[best];
        }
    }
    *order = best;
    return best && !tied;
}
