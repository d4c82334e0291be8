#include "tools/bench/publish.h"

#include "formats/inputs.h"
#include "tools/bench/sweep/saved.h"
#include "tools/bench/views/html.h"
#include "tools/bench/views/views.h"

#include <dirent.h>
#include <string.h>

static void (*const renderers[OUTPUT_COUNT])(const struct sweep_result *, struct text *) = {
    [OUTPUT_JSON] = render_sweep_json,
    [OUTPUT_HTML] = render_sweep_html,
    [OUTPUT_READINGS] = render_sweep_csv,
    [OUTPUT_MARKDOWN] = render_sweep_markdown,
};

bool sweep_has_outputs(const struct output_options *options)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (options->paths[i] && !renderers[i])
            return false;
    return true;
}

const struct option_spec criteria_options[] = {
    {"window", "NAME", "Judge a sweep by this window alone, leaving out start-up and loading.",
     .offset = offsetof(struct criteria, window), .parse = parse_window},
    {"max-slowdown", "PCT",
     "Recommend the point with the least energy of those at most this much slower than the "
     "fastest. The default is 5.",
     .offset = offsetof(struct criteria, max_slowdown_percent), .parse = parse_slowdown},
    {0},
};

int publish_sweep(const struct sweep *sweep, struct outputs *outputs)
{
    struct sweep_result result;
    if (!sweep_conclude(sweep, &result)) {
        complain("there was not enough memory to make the result");
        outputs_abandon(outputs);
        return STATUS_FAILED;
    }
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct output *output = &outputs->items[i];
        text_free(&output->pending);
        if (output->file.path && renderers[i])
            renderers[i](&result, &output->pending);
    }
    int fd = outputs_table_fd(outputs);
    bool written = outputs_finish(outputs, NULL);
    struct text table = {0};
    if (!outputs->options->quiet)
        render_sweep_table(&result, wants_colour(fd), &table);
    sweep_result_free(&result);
    int status = print_text(&table, fd);
    return written ? status : STATUS_FAILED;
}

bool outputs_check_not_sweep(const struct outputs *outputs, const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    bool spared = true;
    for (const struct dirent *entry; listing && spared && (entry = readdir(listing));) {
        struct stat identity;
        bool is_ours =
            strcmp(entry->d_name, SWEEP_INDEX) == 0 || is_named_as_recording(entry->d_name);
        if (is_ours && fstatat(dirfd(listing), entry->d_name, &identity, 0) == 0)
            spared = outputs_check_not_input(outputs, &identity, entry->d_name, error);
    }
    if (listing)
        closedir(listing);
    return spared;
}

int report_saved_sweep(const char *folder, struct criteria criteria,
                       const struct output_options *options)
{
    struct error error;
    struct outputs outputs;
    struct saved_sweep saved;
    outputs_init(&outputs, options);
    bool opened = outputs_open(&outputs, NO_RANK, &error) &&
                  outputs_check_not_sweep(&outputs, folder, &error);
    outputs_unlink_if_new(&outputs);
    if (!opened || !sweep_load(folder, criteria, options->choices.scope, (struct run_observer){0},
                               &saved, &error)) {
        complain("%s", error.message);
        outputs_abandon(&outputs);
        return STATUS_FAILED;
    }
    int status = publish_sweep(&saved.sweep, &outputs);
    if (sweep_counted_runs(&saved.sweep) == 0)
        status = STATUS_FAILED;
    sweep_free(&saved.sweep);
    return status;
}
