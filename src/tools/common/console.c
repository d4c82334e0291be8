#include "tools/common/console.h"

#include "base/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void guard_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

bool takes_escape_codes(int fd)
{
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool wants_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return takes_escape_codes(fd) && !(refusal && *refusal);
}

int print_text(struct text *text, int fd)
{
    bool written = write_all(text, fd);
    if (!written && fd != STDERR_FILENO)
        complain("cannot write to standard output: %s", strerror(errno));
    text_free(text);
    return written ? STATUS_OK : STATUS_FAILED;
}

void complain(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct text line = {0};
    page_add((struct page){&line, wants_colour(STDERR_FILENO)}, STYLE_WARNING, "joules: ");
    add_printable(&line, message);
    text_add_char(&line, '\n');
    write_all(&line, STDERR_FILENO);
    text_free(&line);
}
