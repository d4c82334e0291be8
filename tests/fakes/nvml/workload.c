/*
 * fake_workload GPU LOAD SECONDS [LOAD SECONDS...] holds one fake GPU, or all for -1. A load is the
 * GPU's demand in watts, or with a '%' how busy this process keeps it.
 */
#include "events.h"

#include <errno.h>

int main(int argc, char **argv)
{
    if (argc < 4 || argc % 2 != 0 || !getenv(FOLDER_VARIABLE)) {
        fputs("usage: " FOLDER_VARIABLE "=DIR fake_workload GPU LOAD SECONDS...\n", stderr);
        return 2;
    }
    long gpu = strtol(argv[1], NULL, 10);
    char *unit = NULL;
    for (int i = 2; i < argc; i += 2) {
        long thousandths = (long)(strtod(argv[i], &unit) * 1000);
        if (*unit != '%')
            append_event('D', gpu, thousandths);
        append_process_event('C', gpu, *unit == '%' ? thousandths : 100000, getpid());
        struct timespec left = ns_to_timespec(s_to_ns(strtod(argv[i + 1], NULL)));
        while (nanosleep(&left, &left) != 0 && errno == EINTR)
            continue;
    }
    if (*unit != '%')
        append_event('D', gpu, -1);
    append_process_event('X', gpu, 0, getpid());
    return 0;
}
