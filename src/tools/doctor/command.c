#include "formats/recording/recorder.h"
#include "tools/commands.h"
#include "tools/common/child.h"
#include "tools/common/inventory_view.h"
#include "tools/common/option_groups.h"
#include "tools/doctor/save.h"
#include "tools/doctor/view.h"

#include <stdio.h>
#include <unistd.h>

static const struct usage usage = {
    .command = "doctor",
    .synopsis = "[options]",
    .about =
        "Tests this machine's energy sensors for about 10 seconds, and changes no setting. For "
        "each channel it measures how often the readings change, how long a read takes, "
        "whether the energy counter moves and agrees with power, and whether reading disturbs "
        "it. For each absent source, it gives the reason and the remedy.",
    .examples = "joules doctor\n"
                "joules doctor -o readings --json doctor.json",
};

struct doctor_options {
    const char *json_path, *output_folder;
};

static const struct option_spec doctor_options[] = {
    {"json", "FILE", "Write the findings as JSON. '-' is standard output, in place of the table.",
     .offset = offsetof(struct doctor_options, json_path)},
    {"output", "DIR", "Keep the raw readings there, for 'joules report' or a bug report.",
     .offset = offsetof(struct doctor_options, output_folder), .letter = 'o'},
    {0},
};

static const char *const phase_titles[PHASE_COUNT] = {
    [PHASE_BEFORE] = "Comparing counters with power",
    [PHASE_RAPID] = "Reading rapidly",
    [PHASE_AFTER] = "Comparing again",
};

static void draw_progress(void *self, enum phase phase, double share)
{
    (void)self;
    static const char bar[] = "####################";
    const int width = sizeof bar - 1;
    dprintf(STDERR_FILENO, "\r[%-*.*s] %3d%%  %-30s", width, (int)(share * width), bar,
            (int)(100 * share), phase_titles[phase]);
}

/* `self` counts the phases that have had their line. */
static void log_progress(void *self, enum phase phase, double share)
{
    (void)share;
    for (unsigned *logged = self; *logged <= phase; (*logged)++)
        dprintf(STDERR_FILENO, "%s (%u of %d)\n", phase_titles[*logged], *logged + 1, PHASE_COUNT);
}

static bool run_probes(struct probes *probes, struct inventory *inventory, struct error *error)
{
    unsigned logged = 0;
    bool on_terminal = isatty(STDERR_FILENO);
    struct probe_progress progress = {on_terminal ? draw_progress : log_progress, &logged};
    bool ran = probes_run(probes, inventory, progress, error);
    if (on_terminal)
        dprintf(STDERR_FILENO, "\r%60s\r", "");
    return ran;
}

static int show(const struct diagnoses *diagnoses, const struct inventory *inventory,
                struct output_file *file)
{
    struct text json_text = {0};
    struct json json = {.out = &json_text};
    json_open(&json, NULL, '{');
    json_integer(&json, "schema", 1);
    json_diagnoses(&json, diagnoses);
    json_sources(&json, inventory);
    json_close(&json, '}');

    struct text table = {0};
    struct page page = {&table, wants_colour(STDOUT_FILENO)};
    render_diagnoses(diagnoses, page);
    render_sources(inventory, page);
    return print_table_and_json(&table, &json_text, file);
}

static int examine_machine(struct inventory *inventory, const char *output_folder,
                           struct output_file *json)
{
    struct error error;
    struct probes probes;
    struct diagnoses diagnoses = {0};
    bool examined = run_probes(&probes, inventory, &error) &&
                    (diagnose(&probes, &diagnoses) || fail_out_of_memory(&error));
    int status = examined ? show(&diagnoses, inventory, json) : STATUS_FAILED;
    if (!examined || (output_folder && !save_readings(&probes, &diagnoses, &inventory->notes,
                                                      output_folder, &error))) {
        complain("%s", error.message);
        status = STATUS_FAILED;
    }
    diagnoses_free(&diagnoses);
    probes_free(&probes);
    return status;
}

int command_doctor(char **words)
{
    struct doctor_options options = {0};
    struct selection selection = {0};
    const struct option_group groups[] = {
        {doctor_options, &options}, {selection_options, &selection}, {0}};
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    if (words[0])
        return wrong_usage(&usage, "'doctor' takes only options, not '%s'", words[0]);
    if (!selection.devices)
        selection.devices = "all";

    struct error error;
    struct output_file json = {0};
    struct inventory inventory = {0};
    uint64_t folder_tag;
    bool opened = !options.json_path || output_file_open(&json, options.json_path, NO_RANK, &error);
    output_file_unlink_if_new(&json);
    if (!opened || !inventory_open(&inventory, &selection, &error) ||
        (options.output_folder &&
         !recorder_prepare_folder(options.output_folder, &folder_tag, &error))) {
        complain("%s", error.message);
        status = STATUS_FAILED;
    } else {
        status = examine_machine(&inventory, options.output_folder, &json);
    }
    output_file_abandon(&json);
    inventory_close(&inventory);
    exit_like((struct outcome){.exit_code = status}); /* a hung driver may block exit() */
}
