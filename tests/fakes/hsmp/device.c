/*
 * In LD_PRELOAD, answers HSMP's ioctl on any file, with a line of that file for each socket: its
 * milliwatts. The message is the kernel's own declaration, so that joules' copy is put to the test.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<asm/amd_hsmp.h>)
#include <asm/amd_hsmp.h>

static int answer(int fd, struct hsmp_message *message)
{
    char lines[256] = "";
    errno = EINVAL;
    if (message->msg_id != HSMP_GET_SOCKET_POWER || message->num_args != 0 ||
        message->response_sz != 1 || pread(fd, lines, sizeof lines - 1, 0) < 0)
        return -1;
    char *cursor = lines;
    for (unsigned socket = 0; socket <= message->sock_ind; socket++) {
        const char *before = cursor;
        message->args[0] = (unsigned)strtoul(cursor, &cursor, 10);
        errno = ENODEV;
        if (cursor == before)
            return -1;
    }
    return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == HSMP_IOCTL_CMD)
        return answer(fd, argument);
    return (int)syscall(SYS_ioctl, fd, request, argument);
}
#endif
