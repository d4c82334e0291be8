/* A result from recordings or a log. */
#include "api/objects.h"

#include "base/descriptor.h"
#include "base/float_state.h"
#include "formats/overlap.h"
#include "formats/read.h"

static const joules_options defaults;

static bool summarise(const char *path, const struct read_options *options,
                      struct analysis *analysis, struct summary *summary, struct error *error)
{
    struct inputs inputs = {0};
    bool loaded =
        inputs_add(&inputs, path, error) &&
        read_inputs(&inputs, options, analysis_sink(analysis), (struct read_progress){0}, error);
    if (loaded) {
        analysis_finish(analysis);
        loaded = (analysis_summarise(analysis, 0, summary) || fail_out_of_memory(error)) &&
                 check_logs_apart(&inputs, summary, error);
    }
    inputs_free(&inputs);
    return loaded;
}

joules_status joules_result_load(const char *path, const joules_options *options,
                                 joules_result **result)
{
    HOLD_FLOAT_STATE();
    if (!path || !result)
        return api_fail_null(__func__);
    *result = NULL;
    options = options ? options : &defaults;
    struct analysis_options wanted = {.choices = options->choices};
    joules_result *made = result_new(true);
    if (made && options->keep_details)
        made->details = details_new(&wanted);
    bool is_made = made && (made->details || !options->keep_details);
    struct analysis *analysis = is_made ? analysis_new(&wanted) : NULL;
    if (!analysis)
        return result_deliver(made, false, result);
    struct error error;
    struct standard_numbers reserved = reserve_standard_numbers();
    struct read_options read = options->read;
    read.replay.is_system_scope = is_system_scope(options->choices.scope);
    bool loaded = summarise(path, &read, analysis, &made->summary, &error);
    release_standard_numbers(&reserved);
    analysis_free(analysis);
    if (loaded)
        return result_deliver(made, !made->details || details_finish(made->details, &made->summary),
                              result);
    joules_result_free(made);
    return api_fail(JOULES_ERROR_OPEN, "%s", error.message);
}

joules_status joules_monitor_load(joules_monitor *monitor, joules_result **result)
{
    if (!monitor || !result)
        return api_fail_null(__func__);
    *result = NULL;
    if (monitor_is_inherited(monitor->monitor))
        return api_fail_forked();
    if (!monitor->recording_folder)
        return api_fail(JOULES_ERROR_STATE,
                        "the monitor kept no recording; open it with a folder as its output");
    if (!monitor->has_stopped)
        return api_fail(JOULES_ERROR_STATE, "the monitor is still recording; close it first");
    joules_options options = {.keep_details = true, .choices = monitor->choices};
    options.read.replay.monitor_id = monitor_origin(monitor->monitor)->id;
    return joules_result_load(monitor->recording_folder, &options, result);
}
