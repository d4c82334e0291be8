#include "ranges/entry.h"

#include <errno.h>
#include <signal.h>

static _Thread_local struct {
    volatile sig_atomic_t is_inside;
    int program_errno;
} thread;

bool enter_library(void)
{
    if (thread.is_inside)
        return false;
    thread.is_inside = true;
    thread.program_errno = errno;
    return true;
}

void leave_library(void)
{
    errno = thread.program_errno;
    thread.is_inside = false;
}
