#include "tools/watch/watch.h"

#include "render/note_lines.h"
#include "render/text/report.h"
#include "tools/commands.h"
#include "tools/common/option_groups.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct usage usage = {
    .command = "watch",
    .synopsis = "[options]",
    .about = "Shows every channel's power, energy, clock, temperature and throttling as they "
             "change. Press q to stop.\n"
             "Into a pipe or a file it writes CSV rows instead, which 'joules report' reads back.",
    .examples = "joules watch\n"
                "joules watch --every 10 --duration 3600 > hour.csv; joules report hour.csv",
};

static const struct option_spec every_option[] = {
    {"every", "S", "Seconds per frame, or per row. The default is 1.",
     .offset = offsetof(struct live, every_s), .parse = parse_every},
    {0},
};

static void print_note(void *self, size_t index, const char *line)
{
    (void)self;
    (void)index;
    complain("%s", line);
}

/* The summary takes the place of the screen. Rows cannot hold its notes, so those follow them. */
static bool print_summary(struct live *live, bool had_screen)
{
    struct summary summary;
    struct text out = {0};
    out.failed = !monitor_summarise(live->monitor, &summary);
    if (!out.failed && had_screen)
        render_text(&summary, wants_colour(STDOUT_FILENO), &out);
    else if (!out.failed)
        out.failed = !for_each_note_line(&summary, print_note, NULL);
    summary_free(&summary);
    return live_print(live, &out);
}

int command_watch(char **words)
{
    struct live live = {.every_s = 1};
    const struct option_group groups[] = {
        {every_option, &live},
        {duration_option, &live},
        {selection_options, &live.options.selection},
        {sampling_options, &live.options},
        {0},
    };
    int status;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    if (words[0])
        return wrong_usage(&usage,
                           "'watch' takes only options; to measure '%s', use: joules run -- %s",
                           words[0], words[0]);
    bool screen = takes_escape_codes(STDOUT_FILENO);
    bool done = live_start(&live, screen) &&
                (screen ? watch_on_screen(&live) : watch_as_rows(&live)) &&
                print_summary(&live, screen);
    live_close(&live);
    return done ? STATUS_OK : STATUS_FAILED;
}
