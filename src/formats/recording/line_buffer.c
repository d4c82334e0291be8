#include "formats/recording/line_buffer.h"

#include "formats/recording/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_BYTES 32768
#define SPOILT '!'

long line_buffer_fill(struct line_buffer *buffer, int fd)
{
    buffer->end -= buffer->begin;
    if (buffer->begin > 0)
        memmove(buffer->bytes, buffer->bytes + buffer->begin, buffer->end);
    buffer->begin = 0;
    if (buffer->end >= RECORDING_MAX_LINE_BYTES) {
        buffer->bytes[0] = SPOILT;
        buffer->end = 1;
    } else if (buffer->end == buffer->capacity) {
        size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_BYTES;
        char *bytes = realloc(buffer->bytes, capacity);
        if (!bytes)
            return -1;
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    long length;
    do
        length = read(fd, buffer->bytes + buffer->end, buffer->capacity - buffer->end);
    while (length < 0 && errno == EINTR);
    buffer->end += length > 0 ? (size_t)length : 0;
    return length;
}

char *line_buffer_next(struct line_buffer *buffer)
{
    if (buffer->begin == buffer->end)
        return NULL;
    char *line = buffer->bytes + buffer->begin;
    char *end = memchr(line, '\n', buffer->end - buffer->begin);
    if (!end)
        return NULL;
    buffer->begin += (size_t)(end - line) + 1;
    if (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    if (line + strlen(line) != end)
        *line = SPOILT;
    return line;
}

void line_buffer_free(struct line_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct line_buffer){0};
}
