#include "ranges/range_name.h"

#include "base/utf8.h"

#include <string.h>

#define UNNAMED "(unnamed)"
#define SEQUENCE ", seq = "
#define REPLACEMENT_CHARACTER 0xfffd

/* PyTorch's emit_nvtx() numbers each call: "aten::mm, seq = 7, op_id = 31, sizes = [[2, 2]]". */
static size_t length_without_call_numbers(const char *message)
{
    const char *end = strstr(message, ", op_id = ");
    if (!end)
        return strlen(message);
    const char *sequence = memmem(message, (size_t)(end - message), SEQUENCE, strlen(SEQUENCE));
    return (size_t)((sequence ? sequence : end) - message);
}

/* Returns the new length. */
static size_t append(struct range_name *name, size_t length, const char *bytes, size_t count)
{
    size_t room = sizeof name->text - 1 - length;
    count = count < room ? count : room;
    memcpy(name->text + length, bytes, count);
    name->text[length + count] = '\0';
    return length + count;
}

const char *range_name_make(struct range_name *name, const char *domain, const char *message)
{
    size_t length = 0;
    if (domain) {
        length = append(name, length, domain, strlen(domain));
        length = append(name, length, ":", 1);
    }
    size_t count = message ? length_without_call_numbers(message) : 0;
    length = count > 0 ? append(name, length, message, count)
                       : append(name, length, UNNAMED, strlen(UNNAMED));
    if (length > MAX_NAME_BYTES) {
        struct range_name whole = *name;
        copy_utf8(name->text, MAX_NAME_BYTES + 1, whole.text);
    }
    return name->text;
}

/* Returns how many bytes it wrote, which is at most 4. */
static size_t encode_utf8(char *bytes, uint32_t code)
{
    static const unsigned char leads[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT_CHARACTER;
    size_t length = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[length] | code);
    return length;
}

const char *range_name_from_wide(struct range_name *name, const wchar_t *message)
{
    size_t length = 0;
    for (; message && *message && length <= MAX_NAME_BYTES; message++)
        length += encode_utf8(name->text + length, (uint32_t)*message);
    name->text[length] = '\0';
    return name->text;
}
