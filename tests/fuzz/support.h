/* What the fuzz targets share. A broken promise aborts, which is how a fuzzer learns of it. */
#pragma once

#include "model/event.h"

#include <stddef.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) require_at((condition), #condition, __FILE__, __LINE__)
void require_at(bool condition, const char *text, const char *file, int line);

/* A descriptor that reads these bytes, for the caller to close. */
int open_bytes(const uint8_t *data, size_t size);

/* Holds a stream to the rules of model/event.h. Zero it to begin. */
struct stream_check {
    bool has_origin, started, stopped;
    int channel_count;
    int64_t start_ns, last_ns[MAX_CHANNELS];
    int64_t open_windows;
};

struct sink stream_check_sink(struct stream_check *check);
