/* Any bytes give windows whose marks pair up inside the run, or a message. */
#include "base/clock.h"
#include "formats/logs/windows.h"
#include "support.h"

#include <unistd.h>

static void play_stream(struct sink sink, int64_t unix_offset_ns)
{
    emit_origin(sink, &(struct origin){.unix_offset_ns = unix_offset_ns});
    emit_channel(sink, 0, &(struct channel){0});
    emit_start(sink, NS_PER_S);
    for (int second = 0; second <= 100; second += 10)
        emit_sample(sink, 0, &(struct sample){.time_ns = second * NS_PER_S});
    emit_stop(sink, 100 * NS_PER_S - NS_PER_MS, (struct outcome){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    int fd = open_bytes(data, size);
    struct window_file *file = window_file_read(fd, "windows", &(struct import_options){0}, &error);
    close(fd);
    require(file || error.message[0]);
    if (file) {
        struct stream_check check = {0};
        struct notes notes = {0};
        struct sink sink = window_file_sink(file, stream_check_sink(&check));
        play_stream(sink, 0);
        play_stream(sink, 1700000000 * NS_PER_S);
        window_file_add_notes(file, &notes);
        notes_free(&notes);
    }
    window_file_free(file);
    return 0;
}
