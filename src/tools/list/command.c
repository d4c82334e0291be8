#include "tools/commands.h"
#include "tools/common/inventory_view.h"
#include "tools/common/option_groups.h"
#include "tools/common/output_file.h"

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

static int show(const struct inventory *inventory, struct output_file *file)
{
    struct text json = {0};
    struct text table = {0};
    render_inventory_json(inventory, &json);
    render_inventory_table(inventory, (struct page){&table, wants_colour(STDOUT_FILENO)});
    return print_table_and_json(&table, &json, file);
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
