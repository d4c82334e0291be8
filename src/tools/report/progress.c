#include "tools/report/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

#define FIRST_AFTER_NS (500 * NS_PER_MS)
#define EVERY_NS (200 * NS_PER_MS)
#define READINGS_PER_LOOK 4096 /* at the clock */

/* It needs no escape codes, so it suits any terminal. */
static void show(struct text *line)
{
    /* A job in the background must not write over what the user is doing. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground < 0 || foreground == getpgrp())
        text_write(line, STDERR_FILENO);
    text_free(line);
}

static void update(struct progress *progress, int fd)
{
    struct text line = {0};
    struct stat file;
    text_add(&line, "\rjoules: ");
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0)
        text_printf(&line, "%3.0f%% read, ",
                    100 * (double)lseek(fd, 0, SEEK_CUR) / (double)file.st_size);
    text_printf(&line, "%.1f million readings", (double)progress->readings / 1e6);
    progress->shown_width = line.length - 1;
    show(&line);
}

static void tick(void *self, int fd)
{
    struct progress *progress = self;
    if (++progress->readings % READINGS_PER_LOOK != 0 || monotonic_ns() < progress->due_ns)
        return;
    progress->due_ns = monotonic_ns() + EVERY_NS;
    update(progress, fd);
}

struct read_progress progress_begin(struct progress *progress)
{
    *progress = (struct progress){.due_ns = monotonic_ns() + FIRST_AFTER_NS};
    return (struct read_progress){isatty(STDERR_FILENO) ? tick : NULL, progress};
}

void progress_end(struct progress *progress)
{
    if (progress->shown_width == 0)
        return;
    struct text line = {0};
    text_printf(&line, "\r%*s\r", (int)progress->shown_width, "");
    show(&line);
}
