#include "formats/profiler_trace.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The year 2116. Sums and differences of such times cannot overflow. */
#define MOST_NS (INT64_MAX / 2)

enum depth {
    DEPTH_FILE = 1,
    DEPTH_EVENTS,
    DEPTH_EVENT
};

struct scanner {
    int64_t depth;
    bool in_string, is_escaped, has_begun, has_events, in_events;
    char word[32], key[32]; /* the latest string or number, and the one before the latest colon */
    size_t word_length;
    double first_us, last_us;
    struct profiler_trace *trace;
    off_t offset, events_offset;
};

static void end_value(struct scanner *scanner)
{
    double time_us;
    if (scanner->depth == DEPTH_FILE && strcmp(scanner->key, "baseTimeNanoseconds") == 0 &&
        !parse_integer(scanner->word, &scanner->trace->base_ns))
        scanner->trace->base_ns = -1;
    if (scanner->depth == DEPTH_EVENT && scanner->in_events && strcmp(scanner->key, "ts") == 0 &&
        parse_decimal(scanner->word, &time_us)) {
        scanner->first_us = lesser(scanner->first_us, time_us);
        scanner->last_us = greater(scanner->last_us, time_us);
    }
}

static void take_punctuation(struct scanner *scanner, char byte)
{
    if (byte == '[' && scanner->depth == DEPTH_FILE && strcmp(scanner->key, "traceEvents") == 0) {
        scanner->in_events = scanner->has_events = true;
        scanner->events_offset = scanner->offset + 1;
    }
    if (byte == ',' || byte == '}')
        end_value(scanner);
    COPY_STRING(scanner->key, byte == ':' ? scanner->word : "");
    scanner->word[scanner->word_length = 0] = '\0';
    scanner->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    scanner->in_events &= scanner->depth >= DEPTH_EVENTS;
}

static void take_byte(struct scanner *scanner, char byte)
{
    /* Perfetto would not take a byte order mark. */
    scanner->has_begun |= byte == '{';
    if (!scanner->has_begun)
        return;
    if (!scanner->has_events)
        text_add_char(&scanner->trace->head, byte);
    bool was_escaped = scanner->is_escaped;
    scanner->is_escaped = byte == '\\' && !was_escaped;
    if (byte == '"' && !was_escaped) {
        scanner->in_string = !scanner->in_string;
    } else if (!scanner->in_string && (unsigned char)byte <= ' ') {
        return;
    } else if (!scanner->in_string && strchr("{}[]:,", byte)) {
        take_punctuation(scanner, byte);
    } else if (scanner->word_length + 1 < sizeof scanner->word) {
        scanner->word[scanner->word_length++] = byte;
        scanner->word[scanner->word_length] = '\0';
    }
}

static bool scan(struct scanner *scanner, struct error *error)
{
    const char *path = scanner->trace->path;
    char bytes[1 << 16];
    ssize_t count;
    while ((count = read(scanner->trace->fd, bytes, sizeof bytes)) > 0) {
        if (scanner->offset == 0 && count >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0)
            return fail(error, "%s is compressed; unpack it with gunzip first", path);
        for (ssize_t i = 0; i < count; i++, scanner->offset++)
            take_byte(scanner, bytes[i]);
    }
    if (count < 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    if (scanner->has_events && scanner->depth != 0)
        return fail(error,
                    "%s is cut short, or is not valid JSON; PyTorch writes a quotation mark in a "
                    "range's name as it is, so profile again without one",
                    path);
    int64_t base_ns = scanner->trace->base_ns;
    double most_us = (double)MOST_NS / (double)NS_PER_US;
    if (scanner->first_us > scanner->last_us || scanner->first_us < -most_us ||
        scanner->last_us > most_us || base_ns < 0 || base_ns >= MOST_NS / 2)
        return fail(error,
                    "%s has no \"traceEvents\" with valid times; name a file that "
                    "torch.profiler's export_chrome_trace() wrote",
                    path);
    return !scanner->trace->head.failed || fail_out_of_memory(error);
}

bool profiler_trace_open(struct profiler_trace *trace, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    /* Older releases of PyTorch state no base, and count from 1970. */
    *trace = (struct profiler_trace){.path = path, .fd = fd};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "--join reads its file twice, so %s must be a regular file", path);
    struct scanner scanner = {.trace = trace, .first_us = INFINITY, .last_us = -INFINITY};
    if (!scan(&scanner, error))
        return false;
    trace->unix_time = (struct interval){trace->base_ns + (int64_t)scanner.first_us * NS_PER_US,
                                         trace->base_ns + (int64_t)scanner.last_us * NS_PER_US};
    return lseek(fd, scanner.events_offset, SEEK_SET) >= 0 ||
           fail(error, "cannot read %s: %s", path, strerror(errno));
}

void profiler_trace_close(struct profiler_trace *trace)
{
    if (trace->path)
        close(trace->fd);
    text_free(&trace->head);
}
