#include "api/objects.h"

#include <stdlib.h>
#include <string.h>

static joules_status set_string(char **field, const char *value)
{
    char *copy = value ? strdup(value) : NULL;
    if (value && !copy)
        return api_fail_memory();
    free(*field);
    *field = copy;
    return JOULES_OK;
}

joules_status joules_options_new(joules_options **options)
{
    if (!options)
        return api_fail_null(__func__);
    *options = calloc(1, sizeof **options);
    return *options ? JOULES_OK : api_fail_memory();
}

void joules_options_free(joules_options *options)
{
    if (!options)
        return;
    free(options->sources);
    free(options->devices);
    free(options->meter_command);
    free(options->output);
    free(options->windows_csv);
    free(options->gpus);
    names_free(&options->read_values);
    free(options);
}

joules_status joules_options_set_sources(joules_options *options, const char *sources)
{
    return options ? set_string(&options->sources, sources) : api_fail_null(__func__);
}

joules_status joules_options_set_devices(joules_options *options, const char *devices)
{
    return options ? set_string(&options->devices, devices) : api_fail_null(__func__);
}

joules_status joules_options_set_meter_command(joules_options *options, const char *command)
{
    return options ? set_string(&options->meter_command, command) : api_fail_null(__func__);
}

joules_status joules_options_set_output(joules_options *options, const char *folder)
{
    return options ? set_string(&options->output, folder) : api_fail_null(__func__);
}

joules_status joules_options_set_windows_csv(joules_options *options, const char *path)
{
    return options ? set_string(&options->windows_csv, path) : api_fail_null(__func__);
}

joules_status joules_options_set_gpus(joules_options *options, const int *gpus, size_t count)
{
    if (!options || (!gpus && count > 0))
        return api_fail_null(__func__);
    int *copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        return api_fail_memory();
    if (count > 0)
        memcpy(copy, gpus, count * sizeof *copy);
    free(options->gpus);
    options->gpus = copy;
    options->gpu_count = count;
    return JOULES_OK;
}

joules_status joules_options_set_interval_ms(joules_options *options, double interval_ms)
{
    if (!options)
        return api_fail_null(__func__);
    if (!(interval_ms >= 1 && interval_ms <= 60000))
        return api_fail(JOULES_ERROR_ARGUMENT, "the interval must be 1 to 60000 ms, not %g",
                        interval_ms);
    options->interval_s = interval_ms / 1000;
    return JOULES_OK;
}

joules_status joules_options_set_poll(joules_options *options, bool poll)
{
    if (!options)
        return api_fail_null(__func__);
    options->edges_only = !poll;
    return JOULES_OK;
}

joules_status joules_options_set_measured_only(joules_options *options, bool only)
{
    if (!options)
        return api_fail_null(__func__);
    options->measured_only = only;
    return JOULES_OK;
}

joules_status joules_options_set_keep_power(joules_options *options, bool keep)
{
    if (!options)
        return api_fail_null(__func__);
    options->keep_power = keep;
    return JOULES_OK;
}

joules_status joules_options_set_keep_details(joules_options *options, bool keep)
{
    if (!options)
        return api_fail_null(__func__);
    options->keep_details = keep;
    return JOULES_OK;
}

joules_status joules_options_set_scope(joules_options *options, const char *scope)
{
    return options ? joules_options_set_report_option(options, "scope", scope)
                   : api_fail_null(__func__);
}

joules_status joules_options_set_idle_power_w(joules_options *options, double power_w)
{
    if (!options)
        return api_fail_null(__func__);
    if (!(power_w >= 0 && power_w <= 1e9))
        return api_fail(JOULES_ERROR_ARGUMENT, "the idle power must be 0 to 1e9 W, not %g",
                        power_w);
    options->choices.idle_power_w = (struct factor){.given = true, .value = power_w};
    return JOULES_OK;
}

joules_status joules_options_set_idle_s(joules_options *options, double idle_s)
{
    if (!options)
        return api_fail_null(__func__);
    if (!(idle_s >= 1 && idle_s <= 3600))
        return api_fail(JOULES_ERROR_ARGUMENT, "the idle time must be 1 to 3600 s, not %g", idle_s);
    options->idle_s = idle_s;
    return JOULES_OK;
}

joules_status joules_options_set_label(joules_options *options, const char *key, const char *value)
{
    if (!options || !key || !value)
        return api_fail_null(__func__);
    struct error expected;
    return given_tags_add(&options->labels, (struct tag){key, value}, &expected)
               ? JOULES_OK
               : api_fail(JOULES_ERROR_ARGUMENT, "labels take %s", expected.message);
}

/* NULL if there is none. Otherwise *values is the struct that it sets. */
static const struct option_spec *find_report_option(joules_options *options, const char *name,
                                                    void **values)
{
    const struct {
        const struct option_spec *options;
        void *values;
    } groups[] = {{read_options, &options->read},
                  {scope_options, &options->choices.scope},
                  {choice_options, &options->choices}};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        *values = groups[i].values;
        for (const struct option_spec *option = groups[i].options; option->name; option++)
            if (strcmp(option->name, name) == 0)
                return option;
    }
    return NULL;
}

joules_status joules_options_set_report_option(joules_options *options, const char *name,
                                               const char *value)
{
    if (!options || !name)
        return api_fail_null(__func__);
    void *values;
    const struct option_spec *option = find_report_option(options, name, &values);
    if (!option)
        return api_fail(JOULES_ERROR_ARGUMENT,
                        "there is no report option \"%s\"; joules.h lists them", name);
    if (option->value_name ? !value || !*value : value != NULL)
        return api_fail(JOULES_ERROR_ARGUMENT, "%s %s", name,
                        option->value_name ? "needs a value" : "takes NULL for its value");
    const char *copy = names_intern(&options->read_values, value ? value : "");
    if (!copy)
        return api_fail_memory();
    joules_options before = *options;
    struct error expected;
    if (option_set(option, copy, values, &expected))
        return JOULES_OK;
    *options = before;
    return api_fail(JOULES_ERROR_ARGUMENT, "%s takes %s, not '%s'", name, expected.message, copy);
}
