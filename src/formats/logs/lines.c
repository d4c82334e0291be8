#include "formats/logs/lines.h"

#include "base/array.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_BYTES ((size_t)64 * 1024)
#define SNIFF_BYTES 8
#define NUL_STAND_IN '\x7f' /* a crash leaves NULs, which must spoil the cell that they cut */

static const struct {
    const char *magic, *what;
} other_formats[] = {
    {"\x1f\x8b", "is compressed; pipe it in through zcat, with - as the path"},
    {"\x28\xb5\x2f\xfd", "is compressed; pipe it in through zstdcat, with - as the path"},
    {"\xfd\x37zXZ", "is compressed; pipe it in through xzcat, with - as the path"},
    {"BZh9", "is compressed; pipe it in through bzcat, with - as the path"},
    {"PK\x03\x04", "is a workbook or a zip archive; save the table as CSV"},
    {"\xd0\xcf\x11\xe0", "is a workbook; save the table as CSV"},
    {"\x89HDF", "is HDF5; save the table as CSV (for jpwr, --df-filetype csv)"},
    {"PAR1", "is Parquet; save the table as CSV"},
};

static size_t encode_utf8(uint32_t code, char *out)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1 + (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(leads[length] | code);
    return length;
}

static uint32_t utf16_unit(const struct lines *lines, size_t at)
{
    bool big = lines->encoding == ENCODING_UTF16_BE;
    return (uint32_t)lines->raw[at + !big] << 8 | lines->raw[at + big];
}

/* Returns how many raw bytes it used: a character may straddle two reads. */
static size_t decode_utf16(struct lines *lines)
{
    size_t at = 0;
    for (; at + 2 <= lines->raw_length; at += 2) {
        uint32_t code = utf16_unit(lines, at);
        if ((code & 0xfc00) == 0xd800) {
            if (at + 4 > lines->raw_length)
                break;
            if ((utf16_unit(lines, at + 2) & 0xfc00) == 0xdc00) {
                at += 2;
                code = 0x10000 + ((code & 0x3ff) << 10) + (utf16_unit(lines, at) & 0x3ff);
            }
        }
        lines->end += encode_utf8(code, lines->bytes + lines->end);
    }
    return at;
}

static void unify_line_ends(struct lines *lines, size_t from)
{
    char *bytes = lines->bytes;
    size_t length = lines->end - from;
    if (!lines->after_cr && !memchr(bytes + from, '\r', length) && !memchr(bytes + from, 0, length))
        return;
    size_t kept = from;
    for (size_t at = from; at < lines->end; at++) {
        char byte = bytes[at];
        if (byte == '\r')
            bytes[kept++] = '\n';
        else if (byte == '\0')
            bytes[kept++] = NUL_STAND_IN;
        else if (byte != '\n' || !lines->after_cr)
            bytes[kept++] = byte;
        lines->after_cr = byte == '\r';
    }
    lines->end = kept;
}

static void decode(struct lines *lines)
{
    size_t from = lines->end;
    size_t used = lines->raw_length;
    if (lines->encoding == ENCODING_BYTES) {
        memcpy(lines->bytes + from, lines->raw, used);
        lines->end += used;
    } else {
        used = decode_utf16(lines);
    }
    lines->raw_length -= used;
    memmove(lines->raw, lines->raw + used, lines->raw_length);
    unify_line_ends(lines, from);
}

static bool read_raw(struct lines *lines)
{
    ssize_t got;
    do {
        got = read(lines->fd, lines->raw + lines->raw_length, CHUNK_BYTES - lines->raw_length);
    } while (got < 0 && errno == EINTR);
    if (got < 0) {
        lines->failed = true;
        return fail(lines->error, "cannot read %s: %s", lines->name, strerror(errno));
    }
    lines->raw_length += (size_t)got;
    lines->at_eof = got == 0;
    return true;
}

static bool read_chunk(struct lines *lines)
{
    if (!read_raw(lines))
        return false;
    decode(lines);
    return true;
}

static bool sniff_encoding(struct lines *lines)
{
    const unsigned char *raw = lines->raw;
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (memcmp(raw, other_formats[i].magic, strlen(other_formats[i].magic)) == 0)
            return fail(lines->error, "%s %s", lines->name, other_formats[i].what);
    if (lines->raw_length < 4)
        return true;
    if ((raw[0] == 0xff && raw[1] == 0xfe && (raw[2] || raw[3])) ||
        (raw[0] && !raw[1] && raw[2] && !raw[3]))
        lines->encoding = ENCODING_UTF16_LE;
    else if ((raw[0] == 0xfe && raw[1] == 0xff) || (!raw[0] && raw[1] && !raw[2] && raw[3]))
        lines->encoding = ENCODING_UTF16_BE;
    else if (memchr(raw, 0, lines->raw_length < SNIFF_BYTES ? lines->raw_length : SNIFF_BYTES))
        return fail(lines->error, "%s is not text in UTF-8 or UTF-16; save the table as CSV",
                    lines->name);
    return true;
}

bool lines_open(struct lines *lines, int fd, const char *name, struct error *error)
{
    *lines = (struct lines){.fd = fd, .name = name, .error = error, .in_head = true};
    lines->bytes = malloc(HEAD_BYTES + 2 * CHUNK_BYTES); /* a chunk grows by half at most */
    lines->raw = calloc(CHUNK_BYTES, 1);
    if (!lines->bytes || !lines->raw)
        return fail_out_of_memory(error);
    while (lines->raw_length < SNIFF_BYTES && !lines->at_eof)
        if (!read_raw(lines))
            return false;
    if (!sniff_encoding(lines))
        return false;
    decode(lines);
    while (lines->end < HEAD_BYTES && !lines->at_eof)
        if (!read_chunk(lines))
            return false;
    return true;
}

void lines_close(struct lines *lines)
{
    free(lines->bytes);
    free(lines->raw);
}

static bool take_line(struct lines *lines, size_t length, bool ended, struct line *line)
{
    lines->number++;
    if (length > MAX_LINE_BYTES) {
        lines->failed = true;
        return fail(lines->error,
                    "%s, line %lld: it is longer than %zu KiB, which no table's rows are; "
                    "check that this is the right file",
                    lines->name, (long long)lines->number, MAX_LINE_BYTES / 1024);
    }
    /* Files that were joined have byte order marks in the middle too. */
    const char *bytes = lines->bytes + lines->start;
    size_t mark = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *line = (struct line){bytes + mark, length - mark, ended};
    lines->start += length + ended;
    return true;
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (!lines->failed) {
        const char *from = lines->bytes + lines->start;
        size_t left = lines->end - lines->start;
        /* Were the head's end to depend on how reads fell, so would the result. */
        if (lines->in_head && lines->start > HEAD_BYTES - MAX_LINE_BYTES - 1)
            return false;
        const char *end = memchr(from, '\n', left);
        if (end)
            return take_line(lines, (size_t)(end - from), true, line);
        if (lines->at_eof || left > MAX_LINE_BYTES)
            return left > 0 && take_line(lines, left, false, line);
        if (lines->in_head)
            return false;
        memmove(lines->bytes, from, left);
        lines->start = 0;
        lines->end = left;
        read_chunk(lines);
    }
    return false;
}

void lines_rewind(struct lines *lines)
{
    lines->start = 0;
    lines->number = 0;
}

void lines_commit(struct lines *lines)
{
    lines_rewind(lines);
    lines->in_head = false;
}

/* The length of the UTF-8 character there, or 0 if it is not one. */
static size_t utf8_length(const unsigned char *at)
{
    if (*at < 0x80)
        return 1;
    if (*at < 0xc2 || *at > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(*at >= 0xe0) + (*at >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void copy_label(char *destination, size_t size, const char *string)
{
    size_t used = 0;
    while (*string) {
        char converted[4];
        size_t valid = utf8_length((const unsigned char *)string);
        size_t length = valid ? valid : encode_utf8((unsigned char)*string, converted);
        if (used + length >= size)
            break;
        memcpy(destination + used, valid ? string : converted, length);
        used += length;
        string += valid ? valid : 1;
    }
    destination[used] = '\0';
}
