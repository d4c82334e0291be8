#include "tools/common/inheritance.h"

#include "base/number.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The next descriptor that would survive an exec, or -1. */
static int next_inheritable(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t fd;
        if (parse_integer(entry->d_name, &fd) && fcntl((int)fd, F_GETFD) == 0)
            return (int)fd;
    }
    return -1;
}

static bool was_inherited(const struct inheritance *inheritance, int fd)
{
    for (size_t i = 0; i < inheritance->descriptors.count; i++)
        if (inheritance->descriptors.items[i] == fd)
            return true;
    return false;
}

static size_t count_strings(char *const *strings)
{
    size_t count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

static bool is_overridden(const char *variable, char *const *additions)
{
    for (; additions && *additions; additions++)
        if (strncmp(variable, *additions, strcspn(*additions, "=") + 1) == 0)
            return true;
    return false;
}

void inheritance_capture(struct inheritance *inheritance)
{
    *inheritance = (struct inheritance){0};
    pthread_sigmask(SIG_SETMASK, NULL, &inheritance->blocked);
    sigemptyset(&inheritance->ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inheritance->ignored, number);
    }

    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    inheritance->knows_descriptors = true;
    for (int fd; (fd = next_inheritable(listing)) >= 0;) {
        int *slot = LIST_ADD(&inheritance->descriptors);
        if (slot)
            *slot = fd;
        else
            inheritance->knows_descriptors = false;
    }
    closedir(listing);
}

void inheritance_free(struct inheritance *inheritance)
{
    free(inheritance->descriptors.items);
    *inheritance = (struct inheritance){0};
}

void inheritance_seal_descriptors(const struct inheritance *inheritance)
{
    DIR *listing = inheritance->knows_descriptors ? opendir("/proc/self/fd") : NULL;
    if (!listing)
        return;
    for (int fd; (fd = next_inheritable(listing)) >= 0;)
        if (!was_inherited(inheritance, fd))
            fcntl(fd, F_SETFD, FD_CLOEXEC);
    closedir(listing);
}

void inheritance_restore_signals(const struct inheritance *inheritance)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&inheritance->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &inheritance->blocked, NULL);
}

char **environment_with(char *const *additions)
{
    size_t inherited = count_strings(environ);
    size_t added = count_strings(additions);
    char **merged = calloc(inherited + added + 1, sizeof *merged);
    if (!merged)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < inherited; i++)
        if (!is_overridden(environ[i], additions))
            merged[count++] = environ[i];
    for (size_t i = 0; i < added; i++)
        merged[count++] = additions[i];
    return merged;
}
