#include "tools/jpwr/options.h"

#include "base/number.h"
#include "tools/common/help.h"

#include <string.h>

static const struct usage usage = {
    .command = "jpwr",
    .synopsis = "--methods METHOD... [options] [--] COMMAND [ARGUMENT...]",
    .about = "Runs a command as jpwr does: with its options, its output and its files. A link "
             "to joules that is named jpwr does the same.\n"
             "The exit status is the command's. 2 means wrong usage, 125 that joules refused to "
             "start, 126 that the command could not be run, and 127 that it was not found.",
    .examples = "joules jpwr --methods pynvml --df-out energy -- python train.py\n"
                "srun joules jpwr --methods pynvml gh --use-mpi --df-out energy ./app",
};

static const struct jpwr_method all_methods[METHOD_COUNT] = {
    {"pynvml", "nvidia", .id_prefix = "nvidia:"},
    {"rocm", "amd", .id_prefix = "amd:", .has_counter_table = true},
    {"gh", "grace", .id_prefix = "grace:", .named_by_label = true},
    {"gc", "graphcore", .id_prefix = "graphcore:"},
};

static bool parse_method(const char *value, void *field, struct error *expected)
{
    const struct jpwr_method *method = all_methods;
    while (method < all_methods + METHOD_COUNT && strcmp(method->name, value) != 0)
        method++;
    if (method == all_methods + METHOD_COUNT)
        return fail(expected, "pynvml, rocm, gh or gc");
    struct jpwr_methods *methods = field;
    for (size_t i = 0; i < methods->count; i++)
        if (methods->items[i] == method)
            return true;
    methods->items[methods->count++] = method;
    return true;
}

static bool parse_rank(const char *value, void *field, struct error *expected)
{
    struct jpwr_ranks *ranks = field;
    int64_t rank;
    if (!parse_integer(value, &rank) || rank < 0)
        return fail(expected, "ranks, from 0");
    ranks->listed = true;
    ranks->own_is_listed |= rank == ranks->own;
    return true;
}

static bool parse_step(const char *value, void *field, struct error *expected)
{
    return parse_in_range(value, 1, 60000, "milliseconds", field, expected);
}

static bool parse_filetype(const char *value, void *field, struct error *expected)
{
    *(bool *)field = strcmp(value, "csv") == 0;
    return *(bool *)field || strcmp(value, "h5") == 0 || fail(expected, "h5 or csv");
}

#define AT(member) .offset = offsetof(struct jpwr_options, member)

static const struct option_spec specs[] = {
    {"methods", "METHOD...", "One or more of pynvml, rocm, gh and gc. Each measures every device.",
     AT(methods), .parse = parse_method},
    {"interval", "MS", "The sampling period. The default is 100.", AT(interval_ms),
     .parse = parse_step},
    {"df-out", "DIR", "Write the tables to files there.", AT(folder)},
    {"df-filetype", "TYPE", "h5, the default, or csv.", AT(as_csv), .parse = parse_filetype},
    {"df-suffix", "TEXT", "Put this in the files' names. %q{NAME} is that environment variable.",
     AT(suffix)},
    {"use-mpi", NULL, "Name the files by the rank, which comes from the launcher's environment.",
     AT(use_mpi)},
    {"mpi-ranks", "RANK...", "With --use-mpi, measure on these ranks alone.", AT(ranks),
     .parse = parse_rank},
    {"ignore-measure-errors", NULL, "Run the command even if a method cannot be used.",
     AT(ignore_errors)},
    {0},
};

/* As in jpwr, any beginning of a name will do that fits only one. */
static const struct option_spec *find_spec(const char *word, struct error *error)
{
    const struct option_spec *found = NULL;
    size_t length = strcspn(word, "=");
    for (const struct option_spec *spec = specs; spec->name; spec++) {
        if (word[1] != '-' || strncmp(spec->name, word + 2, length - 2) != 0)
            continue;
        if (found) {
            fail(error, "'%s' could be --%s or --%s", word, found->name, spec->name);
            return NULL;
        }
        found = spec;
    }
    if (!found)
        fail(error, "unknown option '%s'", word);
    return found;
}

/* Takes the option at *cursor, and moves past it. A list ends at the first word that is no item. */
static bool take_option(char ***cursor, struct jpwr_options *options, struct error *error)
{
    const char *word = *(*cursor)++;
    const struct option_spec *spec = find_spec(word, error);
    if (!spec)
        return false;
    void *field = (char *)options + spec->offset;
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    if (!spec->value_name) {
        *(bool *)field = true;
        return !value || fail(error, "--%s takes no value", spec->name);
    }
    if (!value && (!**cursor || strncmp(**cursor, "--", 2) == 0))
        return fail(error, "--%s needs a value, as in --%s %s", spec->name, spec->name,
                    spec->value_name);
    value = value ? value : *(*cursor)++;
    if (!spec->parse) {
        *(const char **)field = *value ? value : NULL;
        return true;
    }
    struct error expected;
    if (!spec->parse(value, field, &expected))
        return fail(error, "--%s takes %s, not '%s'", spec->name, expected.message, value);
    while (strstr(spec->value_name, "...") && **cursor && spec->parse(**cursor, field, &expected))
        ++*cursor;
    return true;
}

static bool check(const struct jpwr_options *options, struct error *error)
{
    if (options->methods.count == 0)
        return fail(error, "say what to measure with --methods: pynvml, rocm, gh or gc");
    if (options->ranks.listed && !options->use_mpi)
        return fail(error, "--mpi-ranks requires --use-mpi");
    return options->command[0] ||
           fail(error, "name a command to measure, as in: joules jpwr --methods pynvml sleep 5");
}

bool jpwr_parse(char **words, int rank, struct jpwr_options *options, int *status)
{
    *options = (struct jpwr_options){.interval_ms = 100, .ranks.own = rank};
    struct error error;
    bool parsed = true;
    while (parsed && *words && **words == '-' && strcmp(*words, "--") != 0) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) {
            *status = print_help(&usage, (struct option_group[]){{specs, options}, {0}});
            return false;
        }
        parsed = take_option(&words, options, &error);
    }
    options->command = words + (*words && strcmp(*words, "--") == 0);
    if (parsed && check(options, &error))
        return true;
    *status = wrong_usage(&usage, "%s", error.message);
    return false;
}
