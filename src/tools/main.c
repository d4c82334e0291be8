#include "base/array.h"
#include "base/suggest.h"
#include "base/units.h"
#include "control/guardian.h"
#include "tools/commands.h"
#include "tools/common/console.h"
#include "tools/common/settings.h"
#include "tools/common/sibling.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A command with a remedy in place of a function is the program joules-NAME, beside this one. */
static const struct command {
    const char *name;
    const char *about;
    int (*run)(char **words);
    const char *remedy;
} commands[] = {
    {"run", "Run a command and report its energy", .run = command_run},
    {"report", "Summarise or add up recorded runs, or another tool's log", .run = command_report},
    {"bench", "Repeat a command, or find its best limit, clock or variant", .run = command_bench},
    {"compare", "Set runs side by side, and say whether they differ", .run = command_compare},
    {"list", "List the sensors, and why any are absent", .run = command_list},
    {"doctor", "Test whether this machine's sensors can be trusted", .run = command_doctor},
    {"mark", "Open or close a window from a script", .run = command_mark},
    {"jpwr", "Stand in for jpwr, with its options and its files", .run = command_jpwr},
    {"watch", "Show power, clocks and throttling live", .run = command_watch},
    {"serve", "Serve metrics to Prometheus", .run = command_serve},
    {"wandb", "Log to Weights & Biases",
     .remedy = "install joules with pip, with its extra 'wandb'"},
};

/* `words` begins with the command's name. */
static int hand_over(const struct command *command, char **words)
{
    char path[PATH_MAX];
    if (find_sibling(command->name, path))
        become_sibling(path, words + 1);
    else
        complain("'%s' is not installed; %s", command->name, command->remedy);
    return STATUS_FAILED;
}

static int print_overview(int fd)
{
    struct text out = {0};
    struct page page = {&out, wants_colour(fd)};
    page_add(page, STYLE_STRONG, "Usage:");
    text_add(&out,
             " joules COMMAND [options]\n\n"
             "Measures the energy of GPU and HPC jobs, and says how far to trust the figure.\n");
    page_add(page, STYLE_STRONG, "\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char path[PATH_MAX];
        bool installed = commands[i].run || find_sibling(commands[i].name, path);
        struct label lead = label_printf("  %s", commands[i].name);
        page_paragraph(page, (struct paragraph){.lead = lead.text, .indent = 11}, "%s%s",
                       commands[i].about, installed ? "" : " (not installed)");
    }
    text_add(&out,
             "\nStart with: joules run -- python train.py\n"
             "'joules COMMAND --help' says more, and 'joules --version' gives the release.\n");
    return print_text(&out, fd);
}

static int print_version(void)
{
    struct text out = {0};
    text_add(&out, "joules " JOULES_VERSION "\n");
    return print_text(&out, STDOUT_FILENO);
}

/* `words` begins with the command's name. */
static int dispatch(char **words)
{
    struct suggestion suggestion = {.typed = words[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(words[0], commands[i].name) == 0)
            return commands[i].run ? commands[i].run(words + 1) : hand_over(&commands[i], words);
        suggestion_offer(&suggestion, commands[i].name);
    }
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    if (suggestion.best)
        complain("unknown command '%s'; did you mean '%s'?", words[0], suggestion.best);
    else if (words[0][0] == '-')
        complain("options go after the command, as in: joules run %s ...", words[0]);
    else
        complain("unknown command '%s'; to measure it, use: joules run -- %s%s", words[0], words[0],
                 words[1] ? " ..." : "");
    dprintf(STDERR_FILENO, "See 'joules --help'.\n");
    return STATUS_USAGE;
}

static bool is_one_of(const char *word, const char *a, const char *b, const char *c)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0 || strcmp(word, c) == 0;
}

int main(int argc, char **argv)
{
    guard_closed_streams();
    if (argc > 0 && strcmp(basename(argv[0]), "jpwr") == 0)
        return command_jpwr(argv + 1);
    if (argc < 2) {
        print_overview(STDERR_FILENO);
        return STATUS_USAGE;
    }
    if (strcmp(argv[1], GUARDIAN_WORD) == 0)
        return guardian_main(argv + 2);
    if (is_one_of(argv[1], "--version", "-V", "version"))
        return print_version();
    if (!is_one_of(argv[1], "--help", "-h", "help"))
        return dispatch(argv + 1);
    if (argc == 2 || is_one_of(argv[2], "--help", "-h", "help"))
        return print_overview(STDOUT_FILENO);
    return dispatch((char *[]){argv[2], "--help", NULL});
}
