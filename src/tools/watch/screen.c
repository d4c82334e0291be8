/* The live view's terminal: taken over, drawn on, and given back as it was. */
#include "tools/watch/watch.h"

#include "tools/common/signal_forwarding.h"
#include "tools/watch/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, with no cursor, and no wrapping in the moment after a resize. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define GIVE_SCREEN_BACK "\033[?7h\033[?25h\033[?1049l"

struct terminal {
    struct live *live;
    struct termios settings; /* as we found them */
    bool has_keys;
    struct snapshot snapshot;
    struct live_view view;
};

static bool send_codes(struct terminal *screen, const char *codes)
{
    struct text out = {0};
    text_add(&out, codes);
    return live_print(screen->live, &out);
}

/* In the background, the keyboard and its settings are someone else's. */
static void take_keys(struct terminal *screen)
{
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() ||
        (!screen->has_keys && tcgetattr(STDIN_FILENO, &screen->settings) != 0))
        return;
    struct termios keys = screen->settings;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    screen->has_keys = tcsetattr(STDIN_FILENO, TCSANOW, &keys) == 0;
}

static bool take_terminal(struct terminal *screen)
{
    take_keys(screen);
    return send_codes(screen, TAKE_SCREEN);
}

static bool give_terminal_back(struct terminal *screen)
{
    if (screen->has_keys && tcgetpgrp(STDIN_FILENO) == getpgrp())
        tcsetattr(STDIN_FILENO, TCSANOW, &screen->settings);
    screen->has_keys = false;
    return send_codes(screen, GIVE_SCREEN_BACK);
}

static bool draw(struct terminal *screen)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    screen->view.width = size.ws_col ? size.ws_col : PAGE_WIDTH;
    screen->view.height = size.ws_row ? size.ws_row : 24;
    struct text frame = {0};
    render_live_view(&screen->view, &screen->snapshot,
                     (struct page){&frame, wants_colour(STDOUT_FILENO)});
    /* Clearing line by line, in one write, does not flicker as clearing the screen would. */
    struct text out = {.failed = frame.failed};
    const char *line = text_string(&frame);
    for (size_t row = 1; row <= screen->view.height; row++) {
        size_t length = strcspn(line, "\n");
        text_printf(&out, "\033[%zuH\033[K%.*s", row, (int)length, line);
        line += length + (line[length] == '\n');
    }
    text_free(&frame);
    return live_print(screen->live, &out);
}

static bool update(struct terminal *screen)
{
    /* If memory is short, the last frame stays until the next tick. */
    if (!live_update(screen->live, &screen->snapshot, screen->live->every_s))
        return true;
    live_view_remember(&screen->view, &screen->snapshot);
    return draw(screen);
}

static bool asks_to_quit(void)
{
    char keys[64];
    ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    return count <= 0 || memchr(keys, 'q', (size_t)count) || memchr(keys, 'Q', (size_t)count);
}

static bool suspend(struct terminal *screen)
{
    if (!give_terminal_back(screen))
        return false;
    raise_unblocked(SIGTSTP);
    return take_terminal(screen) && draw(screen);
}

static bool follow_events(struct terminal *screen)
{
    for (bool shown = update(screen); shown;) {
        switch (live_wait(screen->live, screen->has_keys ? STDIN_FILENO : -1, INFINITY)) {
        case LIVE_TICK:
            shown = update(screen);
            break;
        case LIVE_REDRAW:
            take_keys(screen);
            shown = draw(screen);
            break;
        case LIVE_SUSPEND:
            shown = suspend(screen);
            break;
        case LIVE_INPUT:
            if (asks_to_quit())
                return true;
            break;
        case LIVE_END:
            return true;
        case LIVE_TIMEOUT:
            break;
        }
    }
    return false;
}

bool watch_on_screen(struct live *live)
{
    struct terminal *screen = calloc(1, sizeof *screen);
    if (!screen) {
        complain("there is not enough memory for the screen");
        return false;
    }
    screen->live = live;
    snapshot_init(&screen->snapshot);
    bool shown = take_terminal(screen) && follow_events(screen);
    shown &= give_terminal_back(screen);
    live_stop(live);
    snapshot_free(&screen->snapshot);
    free(screen);
    return shown;
}
