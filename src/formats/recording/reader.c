#include "formats/recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static size_t mark_length(const char *bytes, size_t length)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    return length >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
}

bool is_recording(const char *bytes, size_t length)
{
    size_t skipped = mark_length(bytes, length);
    return length - skipped >= strlen(RECORDING_MAGIC) &&
           memcmp(bytes + skipped, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
}

static bool check_beginning(struct record_reader *reader, struct error *error)
{
    bool has_event = record_reader_next(reader);
    if (reader->read_errno)
        return fail(error, "cannot read %s: %s%s", reader->path, strerror(reader->read_errno),
                    reader->read_errno == EMFILE
                        ? "; all of a host's recordings are open at once, so raise `ulimit -n`"
                        : "");
    if (reader->parser.version > RECORDING_VERSION)
        return fail(error,
                    "%s is in format %" PRId64 ", and this joules reads up to %d; upgrade joules",
                    reader->path, reader->parser.version, RECORDING_VERSION);
    if (!has_event || reader->event.type != EVENT_ORIGIN)
        return fail(error, "%s has no whole header, so it holds no readings", reader->path);
    return true;
}

struct record_reader *record_reader_open(const char *path, struct error *error)
{
    struct record_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        fail_out_of_memory(error);
        return NULL;
    }
    reader->path = path;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd < 0)
        reader->read_errno = errno;
    if (check_beginning(reader, error))
        return reader;
    record_reader_close(reader);
    return NULL;
}

static void count_damage(struct record_reader *reader)
{
    reader->damaged_lines++;
    if (reader->parser.failed_check && reader->failed_checks++ == 0)
        reader->first_failed_check = reader->line_number;
    if (!reader->parser.failed_check && reader->first_damaged_line == 0)
        reader->first_damaged_line = reader->line_number;
}

bool record_reader_next(struct record_reader *reader)
{
    while (!reader->read_errno && reader->parser.version <= RECORDING_VERSION) {
        char *line = line_buffer_next(&reader->lines);
        if (!line) {
            long length = line_buffer_fill(&reader->lines, reader->fd);
            if (length == 0)
                break;
            reader->read_errno = length < 0 ? errno : 0;
            continue;
        }
        if (reader->line_number++ == 0)
            line += mark_length(line, strlen(line));
        enum parsed parsed = record_parse(&reader->parser, line, &reader->event);
        if (parsed != PARSED_DAMAGE && reader->parser.skipped_unknown &&
            reader->unknown_lines++ == 0)
            reader->first_unknown_line = reader->line_number;
        if (parsed == PARSED_EVENT)
            return true;
        if (parsed == PARSED_DAMAGE)
            count_damage(reader);
    }
    return false;
}

void record_reader_explain(const struct record_reader *reader, struct notes *notes)
{
    if (reader->first_damaged_line > 0)
        notes_add(notes, NOTE_DAMAGED,
                  "%s is damaged from line %" PRId64 "; %" PRId64 " lines could not be used.",
                  reader->path, reader->first_damaged_line,
                  reader->damaged_lines - reader->failed_checks);
    if (reader->failed_checks > 0)
        notes_add(notes, NOTE_DAMAGED,
                  "%s is damaged: its readings fail %" PRId64
                  " of their checksums, first on line %" PRId64
                  ". Figures for the 10 s before each may be wrong.",
                  reader->path, reader->failed_checks, reader->first_failed_check);
    if (reader->unknown_lines > 0)
        notes_add(
            notes, NOTE_UNKNOWN_LINES,
            "%s holds things that this joules does not know, which were skipped: on line %" PRId64
            ", and %" PRId64
            " in all. If a later joules wrote it, upgrade to use them; otherwise it is damaged.",
            reader->path, reader->first_unknown_line, reader->unknown_lines);
    if (reader->read_errno)
        notes_add(notes, NOTE_DAMAGED, "%s could not be read to its end: %s.", reader->path,
                  strerror(reader->read_errno));
}

void record_reader_close(struct record_reader *reader)
{
    if (!reader)
        return;
    if (reader->fd >= 0)
        close(reader->fd);
    line_buffer_free(&reader->lines);
    record_parser_free(&reader->parser);
    free(reader);
}
