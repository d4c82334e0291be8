#include "formats/logs/cells/dates.h"

#include "base/array.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "formats/logs/cells/name_words.h"

#include <string.h>

#define FIRST_YEAR 1970
#define LAST_YEAR 2099
#define MINUTE_NS (60 * NS_PER_S)

static const char *const months[] = {
    "jan january",  "feb february", "mar march",  "apr april",          "may",
    "jun june",     "jul july",     "aug august", "sep sept september", "oct october",
    "nov november", "dec december",
};

static const char fillers[] = "t at st nd rd th mon tue wed thu fri sat sun monday tuesday "
                              "wednesday thursday friday saturday sunday";

/* Only abbreviations that have one meaning in tzdata. */
static const struct {
    const char *names;
    int hours;
} zones[] = {
    {"z utc gmt wet", 0}, {"cet west", 1}, {"cest eet", 2}, {"eest msk", 3},
    {"hkt awst", 8},      {"jst kst", 9},  {"aest", 10},    {"aedt", 11},
    {"edt", -4},          {"est", -5},     {"mdt", -6},     {"mst pdt", -7},
};

/* The pieces of a date, in the order met. */
struct date_parts {
    const char *text, *at;
    int numbers[3], digits[3], count;
    int month; /* from its name, or 0 */
    int hour, minute;
    char half; /* 'a' or 'p' of AM and PM, or 0 */
    struct date *date;
};

static int take_number(const char **cursor, size_t digits)
{
    int value = 0;
    for (; digits > 0; digits--)
        value = 10 * value + (*(*cursor)++ - '0');
    return value;
}

static size_t count_digits(const char *at)
{
    return strspn(at, "0123456789");
}

bool scan_seconds(const char **cursor, int64_t *seconds_ns)
{
    const char *at = *cursor;
    if (!is_digit(*at))
        return false;
    int seconds = *at++ - '0';
    if (is_digit(*at))
        seconds = 10 * seconds + (*at++ - '0');
    if (seconds > 60 || is_digit(*at))
        return false;
    int64_t sum_ns = seconds * NS_PER_S;
    if ((*at == '.' || *at == ',' || *at == ':') && is_digit(at[1]))
        for (uint32_t place_ns = NS_PER_S / 10; is_digit(*++at); place_ns /= 10)
            sum_ns += (int64_t)place_ns * (*at - '0');
    *seconds_ns = sum_ns;
    *cursor = at;
    return true;
}

static bool take_seconds(struct date_parts *parts)
{
    parts->date->seconds_from = (size_t)(parts->at - parts->text);
    bool read = scan_seconds(&parts->at, &parts->date->seconds_ns);
    parts->date->seconds_to = (size_t)(parts->at - parts->text);
    return read;
}

/* H:MM, H:M:S or MM:SS.f. After a whole date, also HHMMSS and HH-MM-SS. */
static bool take_time(struct date_parts *parts, size_t digits)
{
    if (parts->date->has_time)
        return false;
    parts->date->has_time = parts->date->has_hour = true;
    if (digits == 6) {
        parts->hour = take_number(&parts->at, 2);
        parts->minute = take_number(&parts->at, 2);
        return take_seconds(parts);
    }
    char separator = parts->at[digits];
    if (digits > 2 || !separator)
        return false;
    int first = take_number(&parts->at, digits);
    digits = count_digits(++parts->at);
    char after = parts->at[digits];
    if (digits != 2 && !(digits == 1 && after == separator))
        return false;
    if (separator == ':' && (after == '.' || after == ',')) {
        parts->date->has_hour = false;
        parts->minute = first;
        return take_seconds(parts);
    }
    parts->hour = first;
    parts->minute = take_number(&parts->at, digits);
    if (after != separator)
        return separator == ':';
    parts->at++;
    return take_seconds(parts);
}

static void take_date_number(struct date_parts *parts, size_t digits)
{
    parts->digits[parts->count] = (int)digits;
    parts->numbers[parts->count++] = take_number(&parts->at, digits);
}

static bool has_whole_date(const struct date_parts *parts)
{
    return parts->count + (parts->month > 0) >= 3;
}

static bool take_digits(struct date_parts *parts)
{
    size_t digits = count_digits(parts->at);
    if (has_whole_date(parts) || (digits <= 2 && parts->at[digits] == ':'))
        return take_time(parts, digits);
    if (parts->count == 0 && (digits == 8 || digits == 14)) {
        take_date_number(parts, 4);
        take_date_number(parts, 2);
        take_date_number(parts, 2);
        return true;
    }
    if (digits > 2 && digits != 4)
        return false;
    take_date_number(parts, digits);
    return true;
}

/* +HH, +HHMM or +HH:MM. */
static bool take_offset(struct date_parts *parts)
{
    int64_t sign = *parts->at++ == '-' ? -1 : 1;
    size_t digits = count_digits(parts->at);
    if (digits == 0 || digits == 3 || digits > 4)
        return false;
    int minutes = 60 * take_number(&parts->at, digits == 1 ? 1 : 2);
    parts->at += *parts->at == ':';
    if (count_digits(parts->at) == 2)
        minutes += take_number(&parts->at, 2);
    parts->date->zoned = true;
    parts->date->zone_ns = sign * minutes * MINUTE_NS;
    return minutes <= 14 * 60;
}

static bool take_zone(struct date_parts *parts, const char *word)
{
    if (parts->date->zoned)
        return true; /* "+0100 CET" */
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (word_in(word, zones[i].names)) {
            parts->date->zoned = true;
            parts->date->zone_ns = 60 * MINUTE_NS * zones[i].hours;
            return true;
        }
    }
    /* These have several meanings, so TZ decides, as if there were no zone. */
    return word_in(word, "cst cdt pst ist bst ast");
}

static bool take_word(struct date_parts *parts)
{
    char word[12] = {0};
    for (size_t length = 0; is_letter(*parts->at); parts->at++) {
        if (length + 1 == sizeof word)
            return false;
        word[length++] = to_lower(*parts->at);
    }
    for (size_t i = 0; i < COUNT_OF(months); i++) {
        if (!parts->month && word_in(word, months[i])) {
            parts->month = (int)i + 1;
            return true;
        }
    }
    if (word_in(word, "am pm")) {
        parts->half = word[0];
        return true;
    }
    return word_in(word, fillers) || (parts->date->has_time && take_zone(parts, word));
}

static bool take_part(struct date_parts *parts)
{
    char next = *parts->at;
    if (is_digit(next))
        return take_digits(parts);
    if (is_letter(next))
        return take_word(parts);
    bool after_time =
        parts->date->has_time && (has_whole_date(parts) || parts->month || parts->at[-1] != ' ');
    if (next == '+' || (next == '-' && after_time))
        return parts->date->has_time && take_offset(parts);
    parts->at++;
    return strchr(" /-.,_:[]'", next) || (unsigned char)next >= 0x80;
}

static bool add_day(struct date *date, int year, int month, int day)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year < 100)
        year += 2000;
    bool leap = year % 4 == 0; /* true of every year in range */
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day < 1 ||
        day > lengths[month - 1] + (leap && month == 2))
        return false;
    int64_t days = 365 * (year - 1970) + (year - 1969) / 4 + (leap && month > 2) + day - 1;
    for (int i = 0; i < month - 1; i++)
        days += lengths[i];
    date->wall_ns += days * 24 * 60 * MINUTE_NS;
    date->has_day = true;
    return true;
}

static bool assemble_day(const struct date_parts *parts, enum date_order order)
{
    const int *numbers = parts->numbers;
    struct date *date = parts->date;
    if (parts->count == 0 && !parts->month)
        return date->has_time;
    if (parts->count != (parts->month ? 2 : 3) || (date->has_time && !date->has_hour))
        return false;
    bool year_first = parts->digits[0] == 4;
    if (parts->month)
        return add_day(date, numbers[!year_first], parts->month, numbers[year_first]);
    date->order_matters = !year_first;
    if (year_first || order == DATE_ORDER_YMD)
        return add_day(date, numbers[0], numbers[1], numbers[2]);
    bool month_first = order == DATE_ORDER_MDY;
    return parts->digits[2] > 1 &&
           add_day(date, numbers[2], numbers[!month_first], numbers[month_first]);
}

bool parse_date(const char *text, enum date_order order, struct date *date)
{
    *date = (struct date){0};
    struct date_parts parts = {.text = text, .at = text, .date = date};
    while (*parts.at)
        if (!take_part(&parts))
            return false;
    if (parts.hour > (parts.half ? 12 : 23) || parts.minute > 59)
        return false;
    if (parts.half)
        parts.hour = parts.hour % 12 + (parts.half == 'p' ? 12 : 0);
    date->wall_ns = (60 * parts.hour + parts.minute) * MINUTE_NS + date->seconds_ns;
    return assemble_day(&parts, order);
}

bool is_day(const char *cell)
{
    struct date date;
    return (parse_date(cell, DATE_ORDER_DMY, &date) || parse_date(cell, DATE_ORDER_MDY, &date)) &&
           !date.has_time;
}
