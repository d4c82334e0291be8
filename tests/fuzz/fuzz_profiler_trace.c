/* Any bytes give a place for events and a span of time, or a message. */
#include "formats/profiler_trace.h"
#include "support.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = open_bytes(data, size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct profiler_trace trace = {0};
    struct error error = {0};
    if (profiler_trace_open(&trace, path, &error)) {
        require(trace.head.bytes[0] == '{' && trace.head.bytes[trace.head.length - 1] == '[');
        require(data[lseek(trace.fd, 0, SEEK_CUR) - 1] == '[');
        require(trace.unix_time.begin_ns <= trace.unix_time.end_ns);
    } else {
        require(error.message[0]);
    }
    profiler_trace_close(&trace);
    close(fd);
    return 0;
}
