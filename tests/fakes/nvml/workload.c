/* fake_workload GPU WATTS SECONDS [WATTS SECONDS...] loads one fake GPU, or all for -1. */
#include "events.h"

#include <errno.h>

int main(int argc, char **argv)
{
    if (argc < 4 || argc % 2 != 0 || !getenv(FOLDER_VARIABLE)) {
        fputs("usage: " FOLDER_VARIABLE "=DIR fake_workload GPU WATTS SECONDS...\n", stderr);
        return 2;
    }
    long gpu = strtol(argv[1], NULL, 10);
    for (int i = 2; i < argc; i += 2) {
        append_event('D', gpu, (long)(strtod(argv[i], NULL) * 1000));
        struct timespec left = ns_to_timespec(s_to_ns(strtod(argv[i + 1], NULL)));
        while (nanosleep(&left, &left) != 0 && errno == EINTR)
            continue;
    }
    append_event('D', gpu, -1);
    return 0;
}
