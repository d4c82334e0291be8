#include "cli/commands.h"
#include "cli/inventory_view.h"
#include "cli/option_groups.h"
#include "cli/output_file.h"

#include <unistd.h>

static const struct usage usage = {
    .command = "list",
    .synopsis = "[options]",
    .about = "Lists this machine's energy sensors, and which of them 'joules run' would measure "
             "here. For each source that is absent, it gives the reason and the remedy.",
    .examples = "joules list\n"
                "CUDA_VISIBLE_DEVICES=3,1 joules list --json -",
};

static const struct option_spec json_option[] = {
    {"json", "FILE", "Write the list as JSON. '-' is standard output, in place of the table.",
     .offset = 0},
    {0},
};

static int show(const struct inventory *inventory, struct output_file *json)
{
    struct text out = {0};
    bool table_has_room = !json->is_stream || json->fd != STDOUT_FILENO;
    render_inventory_json(inventory, &out);
    output_file_begin(json);
    output_file_write(json, &out);
    struct error error;
    bool written = output_file_close(json, &error);
    if (!written)
        complain("%s", error.message);
    if (table_has_room)
        render_inventory_table(inventory, (struct page){&out, wants_colour(STDOUT_FILENO)});
    int status = print_text(&out, STDOUT_FILENO);
    return written ? status : STATUS_FAILED;
}

int command_list(char **words)
{
    const char *json_path = NULL;
    struct selection selection = {0};
    const struct option_group groups[] = {
        {json_option, &json_path}, {selection_options, &selection}, {0}};
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    if (words[0])
        return wrong_usage(&usage, "'list' takes only options, not '%s'", words[0]);

    struct error error;
    struct output_file json = {0};
    struct inventory inventory = {0};
    if ((json_path && !output_file_open(&json, json_path, NO_RANK, &error)) ||
        !inventory_open(&inventory, &selection, &error)) {
        complain("%s", error.message);
        output_file_abandon(&json);
        return STATUS_FAILED;
    }
    status = show(&inventory, &json);
    inventory_close(&inventory);
    return status;
}
