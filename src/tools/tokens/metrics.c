#include "tools/tokens/metrics.h"

#include "base/array.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

#define MAX_COUNT 0x1p53 /* beyond it, a double skips whole numbers */

static const struct server {
    const char *prefix; /* a colon or an underscore follows it */
    const char *names[SERVER_METRIC_COUNT];
    const char *created;
    int digits; /* to which it rounds a number that it prints with an exponent; 0 if it does not */
    bool omits_abandoned;
} servers[] = {
    {"vllm",
     {"generation_tokens_total", "prompt_tokens_total", "request_success_total", NULL,
      "num_requests_running"},
     .created = "generation_tokens_created"},
    {"sglang",
     {"generation_tokens_total", "prompt_tokens_total", "num_requests_total",
      "realtime_tokens_total", "num_running_reqs"},
     .created = "generation_tokens_created"},
    {"tgi",
     {"request_generated_tokens_sum", "request_input_length_sum", "request_success", NULL,
      "batch_current_size"},
     .omits_abandoned = true},
    /* Six digits are the default of a C++ stream. */
    {"llamacpp",
     {"tokens_predicted_total", "prompt_tokens_total", NULL, NULL, "requests_processing"},
     .digits = 6,
     .omits_abandoned = true},
};

struct series {
    const char *name, *name_end;
    double value;        /* NaN unless the line is sound and the value finite */
    int mantissa_digits; /* 0 without an exponent */
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r");
}

/* From the opening brace to just after the closing one, or to the line's end if there is none. */
static const char *skip_labels(const char *at)
{
    for (bool quoted = false; *at && *at != '\n'; at++) {
        if (quoted && *at == '\\' && at[1] && at[1] != '\n')
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (*at == '}' && !quoted)
            return at + 1;
    }
    return at;
}

/* False if it is not a name, any labels and a value. A timestamp may follow. */
static bool scan_series(const char *at, struct series *series)
{
    *series = (struct series){.name = at, .value = NAN};
    while (is_letter(*at) || is_digit(*at) || *at == '_' || *at == ':')
        at++;
    series->name_end = at;
    at = skip_blanks(at);
    const char *value = skip_blanks(*at == '{' ? skip_labels(at) : at);
    size_t length = strcspn(value, " \t\r\n");
    double number;
    at = value;
    if (series->name_end == series->name)
        return false;
    if (!scan_decimal(&at, &number) || at != value + length)
        return length >= 3 && (strncasecmp(value + length - 3, "nan", 3) == 0 ||
                               strncasecmp(value + length - 3, "inf", 3) == 0);
    series->value = number;
    size_t mantissa = strspn(value, "0123456789.");
    if (to_lower(value[mantissa]) == 'e')
        series->mantissa_digits = (int)mantissa - (memchr(value, '.', mantissa) != NULL);
    return true;
}

static bool is_named(const char *begin, const char *end, const char *name)
{
    return name && strlen(name) == (size_t)(end - begin) && memcmp(begin, name, strlen(name)) == 0;
}

static double rounding_of(const struct server *server, const struct series *series)
{
    if (series->mantissa_digits == 0 || series->mantissa_digits > server->digits)
        return 0;
    return pow(10, floor(log10(series->value)) + 1 - server->digits) / 2;
}

/* False if it is one of this server's counts, and is no count. */
static bool take_series(const struct server *server, const struct series *series,
                        struct server_reading *reading)
{
    size_t length = strlen(server->prefix);
    if (strncmp(series->name, server->prefix, length) != 0 ||
        (series->name[length] != ':' && series->name[length] != '_'))
        return true;
    const char *name = series->name + length + 1;
    /* The earliest, since a new set of labels is created later. */
    if (is_named(name, series->name_end, server->created))
        reading->starts[START_OF_COUNTER] = fmin(reading->starts[START_OF_COUNTER], series->value);
    for (int i = 0; i < SERVER_METRIC_COUNT; i++) {
        if (!is_named(name, series->name_end, server->names[i]))
            continue;
        if (!(series->value >= 0 && series->value <= MAX_COUNT))
            return false;
        reading->values[i] = fmax(reading->values[i], 0) + series->value;
        reading->rounding[i] += rounding_of(server, series);
        reading->omits_abandoned = server->omits_abandoned;
    }
    return true;
}

bool server_metrics_parse(const char *page, struct server_reading *reading)
{
    *reading = (struct server_reading){.starts = {NAN, NAN, NAN}};
    for (int i = 0; i < SERVER_METRIC_COUNT; i++)
        reading->values[i] = NAN;
    bool is_all_sound = true;
    for (const char *at = page; *(at += strspn(at, " \t\r\n")); at += strcspn(at, "\n")) {
        if (*at == '#')
            continue;
        struct series series;
        is_all_sound &= scan_series(at, &series);
        if (is_named(series.name, series.name_end, "process_start_time_seconds"))
            reading->starts[START_OF_PROCESS] =
                fmin(reading->starts[START_OF_PROCESS], series.value);
        for (size_t i = 0; i < COUNT_OF(servers); i++)
            if (!take_series(&servers[i], &series, reading))
                return false;
    }
    return is_all_sound || !isnan(reading->values[SERVER_OUTPUT_TOKENS]);
}
