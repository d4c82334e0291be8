/* Character classes that, unlike those of ctype.h, ignore the locale. */
#pragma once

#include <stdbool.h>

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_upper(char character)
{
    return character >= 'A' && character <= 'Z';
}

static inline bool is_lower(char character)
{
    return character >= 'a' && character <= 'z';
}

static inline bool is_letter(char character)
{
    return is_upper(character) || is_lower(character);
}

static inline char to_lower(char character)
{
    return (char)(is_upper(character) ? character - 'A' + 'a' : character);
}

static inline bool has_digit(const char *string)
{
    while (*string && !is_digit(*string))
        string++;
    return *string;
}
