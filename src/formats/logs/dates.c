#include "formats/logs/dates.h"

#include "base/array.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "formats/logs/words.h"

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
struct pieces {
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
    int seconds = take_number(&at, is_digit(at[1]) ? 2 : 1);
    if (seconds > 60 || is_digit(*at))
        return false;
    *seconds_ns = seconds * NS_PER_S;
    if ((*at == '.' || *at == ',' || *at == ':') && is_digit(at[1]))
        for (int64_t place_ns = NS_PER_S / 10; is_digit(*++at); place_ns /= 10)
            *seconds_ns += place_ns * (*at - '0');
    *cursor = at;
    return true;
}

static bool take_seconds(struct pieces *pieces)
{
    pieces->date->seconds_from = (size_t)(pieces->at - pieces->text);
    bool read = scan_seconds(&pieces->at, &pieces->date->seconds_ns);
    pieces->date->seconds_to = (size_t)(pieces->at - pieces->text);
    return read;
}

/* H:MM, H:MM:SS or MM:SS.f. After a whole date, also HHMMSS and HH-MM-SS. */
static bool take_time(struct pieces *pieces, size_t digits)
{
    if (pieces->date->has_time)
        return false;
    pieces->date->has_time = pieces->date->has_hour = true;
    if (digits == 6) {
        pieces->hour = take_number(&pieces->at, 2);
        pieces->minute = take_number(&pieces->at, 2);
        return take_seconds(pieces);
    }
    char joint = pieces->at[digits];
    if (digits > 2 || !joint || count_digits(pieces->at + digits + 1) != 2)
        return false;
    int first = take_number(&pieces->at, digits);
    pieces->at++;
    if (joint == ':' && (pieces->at[2] == '.' || pieces->at[2] == ',')) {
        pieces->date->has_hour = false;
        pieces->minute = first;
        return take_seconds(pieces);
    }
    pieces->hour = first;
    pieces->minute = take_number(&pieces->at, 2);
    if (*pieces->at != joint)
        return joint == ':';
    pieces->at++;
    return take_seconds(pieces);
}

static void take_date_number(struct pieces *pieces, size_t digits)
{
    pieces->digits[pieces->count] = (int)digits;
    pieces->numbers[pieces->count++] = take_number(&pieces->at, digits);
}

static bool has_whole_date(const struct pieces *pieces)
{
    return pieces->count + (pieces->month > 0) >= 3;
}

static bool take_digits(struct pieces *pieces)
{
    size_t digits = count_digits(pieces->at);
    if (has_whole_date(pieces) || (digits <= 2 && pieces->at[digits] == ':'))
        return take_time(pieces, digits);
    if (pieces->count == 0 && (digits == 8 || digits == 14)) {
        take_date_number(pieces, 4);
        take_date_number(pieces, 2);
        take_date_number(pieces, 2);
        return true;
    }
    if (digits > 2 && digits != 4)
        return false;
    take_date_number(pieces, digits);
    return true;
}

/* +HH, +HHMM or +HH:MM. */
static bool take_offset(struct pieces *pieces)
{
    int64_t sign = *pieces->at++ == '-' ? -1 : 1;
    size_t digits = count_digits(pieces->at);
    if (digits == 0 || digits == 3 || digits > 4)
        return false;
    int minutes = 60 * take_number(&pieces->at, digits == 1 ? 1 : 2);
    pieces->at += *pieces->at == ':';
    if (count_digits(pieces->at) == 2)
        minutes += take_number(&pieces->at, 2);
    pieces->date->zoned = true;
    pieces->date->zone_ns = sign * minutes * MINUTE_NS;
    return minutes <= 14 * 60;
}

static bool take_zone(struct pieces *pieces, const char *word)
{
    if (pieces->date->zoned)
        return true; /* "+0100 CET" */
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (word_in(word, zones[i].names)) {
            pieces->date->zoned = true;
            pieces->date->zone_ns = 60 * MINUTE_NS * zones[i].hours;
            return true;
        }
    }
    /* These have several meanings, so TZ decides, as if there were no zone. */
    return word_in(word, "cst cdt pst ist bst ast");
}

static bool take_word(struct pieces *pieces)
{
    char word[12] = {0};
    for (size_t length = 0; is_letter(*pieces->at); pieces->at++) {
        if (length + 1 == sizeof word)
            return false;
        word[length++] = to_lower(*pieces->at);
    }
    for (size_t i = 0; i < COUNT_OF(months); i++) {
        if (!pieces->month && word_in(word, months[i])) {
            pieces->month = (int)i + 1;
            return true;
        }
    }
    if (word_in(word, "am pm")) {
        pieces->half = word[0];
        return true;
    }
    return word_in(word, fillers) || (pieces->date->has_time && take_zone(pieces, word));
}

static bool take_piece(struct pieces *pieces)
{
    char next = *pieces->at;
    if (is_digit(next))
        return take_digits(pieces);
    if (is_letter(next))
        return take_word(pieces);
    bool after_time = pieces->date->has_time &&
                      (has_whole_date(pieces) || pieces->month || pieces->at[-1] != ' ');
    if (next == '+' || (next == '-' && after_time))
        return pieces->date->has_time && take_offset(pieces);
    pieces->at++;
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

static bool assemble_day(const struct pieces *pieces, enum date_order order)
{
    const int *numbers = pieces->numbers;
    struct date *date = pieces->date;
    if (pieces->count == 0 && !pieces->month)
        return date->has_time;
    if (pieces->count != (pieces->month ? 2 : 3) || (date->has_time && !date->has_hour))
        return false;
    bool year_first = pieces->digits[0] == 4;
    if (pieces->month)
        return add_day(date, numbers[!year_first], pieces->month, numbers[year_first]);
    date->order_matters = !year_first;
    if (year_first || order == DATE_ORDER_YMD)
        return add_day(date, numbers[0], numbers[1], numbers[2]);
    bool month_first = order == DATE_ORDER_MDY;
    return pieces->digits[2] > 1 &&
           add_day(date, numbers[2], numbers[!month_first], numbers[month_first]);
}

bool parse_date(const char *text, enum date_order order, struct date *date)
{
    *date = (struct date){0};
    struct pieces pieces = {.text = text, .at = text, .date = date};
    while (*pieces.at)
        if (!take_piece(&pieces))
            return false;
    if (pieces.hour > (pieces.half ? 12 : 23) || pieces.minute > 59)
        return false;
    if (pieces.half)
        pieces.hour = pieces.hour % 12 + (pieces.half == 'p' ? 12 : 0);
    date->wall_ns = (60 * pieces.hour + pieces.minute) * MINUTE_NS + date->seconds_ns;
    return assemble_day(&pieces, order);
}

bool is_day(const char *cell)
{
    struct date date;
    return (parse_date(cell, DATE_ORDER_DMY, &date) || parse_date(cell, DATE_ORDER_MDY, &date)) &&
           !date.has_time;
}
