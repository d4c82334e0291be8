#include "base/option.h"

#include "base/number.h"

bool option_set(const struct option_spec *option, const char *value, void *values,
                struct error *expected)
{
    void *field = (char *)values + option->offset;
    if (option->parse)
        return option->parse(value, field, expected);
    if (option->value_name)
        *(const char **)field = value;
    else
        *(bool *)field = true;
    return true;
}

bool parse_in_range(const char *value, double least, double most, const char *unit, double *number,
                    struct error *expected)
{
    if (parse_decimal(value, number) && *number >= least && *number <= most)
        return true;
    return fail(expected, "a number of %s from %.10g to %.10g", unit, least, most);
}

bool parse_whole_in_range(const char *value, int least, int most, int *number,
                          struct error *expected)
{
    int64_t whole;
    if (!parse_integer(value, &whole) || whole < least || whole > most)
        return fail(expected, "a whole number from %d to %d", least, most);
    *number = (int)whole;
    return true;
}

bool parse_milliseconds(const char *value, double least_ms, double most_ms, double *time_s,
                        struct error *expected)
{
    if (!parse_in_range(value, least_ms, most_ms, "milliseconds", time_s, expected))
        return false;
    *time_s /= 1000;
    return true;
}
