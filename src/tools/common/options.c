#include "tools/common/options.h"

#include "base/suggest.h"
#include "tools/common/help.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* One word that begins with a dash, taken apart. */
struct option_word {
    char name[64];     /* as typed: "--json" or "-o" */
    const char *value; /* if it came in the same word */
};

static struct option_word split_word(const char *word)
{
    struct option_word given;
    size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    snprintf(given.name, sizeof given.name, "%.*s", (int)length, word);
    given.value = word[length] ? word + length + (word[length] == '=') : NULL;
    return given;
}

static const struct option_spec *find_option(const struct option_group *groups, const char *name,
                                             void **values)
{
    for (; groups->options; groups++) {
        for (const struct option_spec *option = groups->options; option->name; option++) {
            if (name[1] == '-' ? strcmp(name + 2, option->name) == 0 : name[1] == option->letter) {
                *values = groups->values;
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
    struct option_word given = split_word(word);
    void *values;
    const struct option_spec *option = find_option(groups, given.name, &values);
    /* `-output` is a slip for `--output`, not a request for the folder "utput". */
    if (!option || strcmp(word + 1, option->name) == 0)
        return reject_unknown(groups, word, error);
    if (!option->value_name)
        return given.value ? fail(error, "%s takes no value", given.name)
                           : option_set(option, NULL, values, error);
    const char *next = (*cursor)[1];
    if (!given.value && next && strncmp(next, "--", 2) != 0)
        given.value = *++*cursor;
    if (!given.value || !*given.value)
        return fail(error, "%s needs a value, as in %s %s", given.name, given.name,
                    option->value_name);
    struct error expected;
    return option_set(option, given.value, values, &expected) ||
           fail(error, "%s takes %s, not '%s'", given.name, expected.message, given.value);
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
