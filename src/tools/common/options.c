#include "tools/common/options.h"

#include "base/number.h"
#include "tools/common/help.h"
#include "tools/common/suggest.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* One word that begins with a dash, taken apart. */
struct request {
    char name[64];     /* as typed: "--json" or "-o" */
    const char *value; /* if it came in the same word */
};

static struct request split_word(const char *word)
{
    struct request request;
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    snprintf(request.name, sizeof request.name, "%.*s", (int)length, word);
    request.value = word[length] ? word + length + (word[length] == '=') : NULL;
    return request;
}

static const struct option_spec *find_option(const struct option_group *groups, const char *name,
                                             void **field)
{
    for (; groups->options; groups++) {
        for (const struct option_spec *option = groups->options; option->name; option++) {
            if (name[1] == '-' ? strcmp(name + 2, option->name) == 0 : name[1] == option->letter) {
                *field = (char *)groups->values + option->offset;
                return option;
            }
        }
    }
    return NULL;
}

static bool reject_unknown(const struct option_group *groups, const char *word, struct error *error)
{
    char typed[64];
    const char *name = word + strspn(word, "-");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(name, "="), name);
    struct suggestion suggestion = {.typed = typed};
    suggestion_offer(&suggestion, "help");
    for (; groups->options; groups++)
        for (const struct option_spec *option = groups->options; option->name; option++)
            suggestion_offer(&suggestion, option->name);
    if (suggestion.best)
        return fail(error, "unknown option '%s'; did you mean --%s?", word, suggestion.best);
    return fail(error, "unknown option '%s'", word);
}

/* Takes the option at *cursor, and leaves the cursor on the last word that it used. */
static bool take_option(const struct option_group *groups, char ***cursor, struct error *error)
{
    const char *word = **cursor;
    struct request request = split_word(word);
    void *field;
    const struct option_spec *option = find_option(groups, request.name, &field);
    /* `-output` is a slip for `--output`, not a request for the folder "utput". */
    if (!option || strcmp(word + 1, option->name) == 0)
        return reject_unknown(groups, word, error);
    if (!option->value_name) {
        *(bool *)field = true;
        return !request.value || fail(error, "%s takes no value", request.name);
    }
    const char *next = (*cursor)[1];
    if (!request.value && next && strncmp(next, "--", 2) != 0)
        request.value = *++*cursor;
    if (!request.value || !*request.value)
        return fail(error, "%s needs a value, as in %s %s", request.name, request.name,
                    option->value_name);
    if (!option->parse) {
        *(const char **)field = request.value;
        return true;
    }
    struct error expected;
    return option->parse(request.value, field, &expected) ||
           fail(error, "%s takes %s, not '%s'", request.name, expected.message, request.value);
}

bool parse_options(const struct usage *usage, const struct option_group *groups, char **words,
                   int *status)
{
    char **operand = words;
    bool options_ended = false;
    for (char **cursor = words; *cursor; cursor++) {
        struct error error;
        if (options_ended || (*cursor)[0] != '-' || (*cursor)[1] == '\0') {
            *operand++ = *cursor;
            options_ended |= usage->wraps_command;
        } else if (strcmp(*cursor, "--") == 0) {
            options_ended = true;
        } else if (strcmp(*cursor, "--help") == 0 || strcmp(*cursor, "-h") == 0) {
            *status = print_help(usage, groups);
            return false;
        } else if (!take_option(groups, &cursor, &error)) {
            *status = wrong_usage(usage, "%s", error.message);
            return false;
        }
    }
    *operand = NULL;
    return true;
}

int wrong_usage(const struct usage *usage, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    complain("%s", error.message);
    dprintf(STDERR_FILENO, "See 'joules %s --help'.\n", usage->command);
    return usage->passes_status ? STATUS_REFUSED : STATUS_USAGE;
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
