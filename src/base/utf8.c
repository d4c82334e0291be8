#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const char *string, uint32_t *code)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0] < 0x80 ? bytes[0] : NOT_UTF8;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 1;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code = value;
    return length;
}

void copy_utf8(char *destination, size_t size, const char *string)
{
    size_t length = 0;
    while (string[length]) {
        uint32_t code;
        size_t longer = length + utf8_decode(string + length, &code);
        if (longer >= size)
            break;
        length = longer;
    }
    memcpy(destination, string, length);
    destination[length] = '\0';
}
