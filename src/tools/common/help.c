#include "tools/common/help.h"

#include "base/units.h"
#include "tools/common/console.h"

#include <string.h>
#include <unistd.h>

#define HELP_COLUMN 27

static void add_lines(struct page page, struct paragraph layout, const char *prefix,
                      const char *lines, const char *between)
{
    for (const char *line = lines; line;) {
        size_t length = strcspn(line, "\n");
        page_paragraph(page, layout, "%s%.*s", prefix, (int)length, line);
        line = line[length] ? line + length + 1 : NULL;
        text_add(page.out, line ? between : "");
        layout.lead = NULL;
    }
}

static void add_option(struct page page, const struct option_spec *option)
{
    struct label lead = label_printf(
        "  %4s--%s %s", option->letter ? label_printf("-%c, ", option->letter).text : "",
        option->name, option->value_name ? option->value_name : "");
    page_paragraph(page, (struct paragraph){.lead = lead.text, .indent = HELP_COLUMN}, "%s",
                   option->help);
}

int print_help(const struct usage *usage, const struct option_group *groups)
{
    struct text out = {0};
    struct page page = {&out, wants_colour(STDOUT_FILENO)};
    add_lines(page, (struct paragraph){"Usage:", STYLE_STRONG, STYLE_PLAIN, strlen("Usage: ")},
              label_printf("joules %s ", usage->command).text, usage->synopsis, "");
    text_add_char(&out, '\n');
    add_lines(page, (struct paragraph){0}, "", usage->about, "\n");

    page_add(page, STYLE_STRONG, "\nOptions:\n");
    for (; groups->options; groups++)
        for (const struct option_spec *option = groups->options; option->name; option++)
            add_option(page, option);
    add_option(page, &(struct option_spec){.name = "help", .letter = 'h', .help = "Show this."});

    if (usage->examples) {
        page_add(page, STYLE_STRONG, "\nExamples:\n");
        add_lines(page, (struct paragraph){.indent = 2}, "", usage->examples, "");
    }
    return print_text(&out, STDOUT_FILENO);
}
