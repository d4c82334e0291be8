#include "formats/logs/cells/name_words.h"

#include "base/ascii.h"

#include <string.h>

/* Shorter runs of small letters before a capital are a unit's prefix: mW, kWh, MiB. */
#define CAMEL_WORD_LETTERS 3

static void append(char *string, size_t size, char character)
{
    size_t length = strlen(string);
    if (length + 1 < size)
        string[length] = character;
}

/* The micro sign ends in one of these bytes, in UTF-8 and in Latin-1. */
static bool is_micro(const char *at)
{
    return (*at == '\xb5' || *at == '\xbc') && at[1] && strchr("WJswjS", at[1]);
}

static bool continues_word(const char *word, char previous, char character)
{
    if (is_digit(previous))
        return is_digit(character);
    if (is_lower(previous) && is_upper(character))
        return strlen(word) < CAMEL_WORD_LETTERS || strcmp(word, "sys") == 0;
    return is_letter(previous) && is_letter(character);
}

/* "MilliWatts" is not watts, nor is "power_m_w", which tools that tidy names make of "power_mW". */
static void join_unit_to_prefix(struct name_words *words)
{
    if (words->count < 2)
        return;
    size_t last = words->count - 1;
    if (!word_in(words->items[last - 1], "u m k micro milli kilo mega") ||
        !word_in(words->items[last], "w wh j watt watts joule joules") ||
        words->boundaries[last] == BOUNDARY_BRACKET)
        return;
    bool is_letter_alone = !words->items[last - 1][1];
    if (is_letter_alone && words->boundaries[last - 1] == BOUNDARY_NONE)
        return; /* "K40m", "5m" */
    words->was_split[last - 1] = is_letter_alone;
    for (const char *at = words->items[last]; *at; at++)
        append(words->items[last - 1], sizeof words->items[0], *at);
    for (const char *at = words->spelt[last]; *at; at++)
        append(words->spelt[last - 1], sizeof words->spelt[0], *at);
    memset(words->items[last], 0, sizeof words->items[0]);
    memset(words->spelt[last], 0, sizeof words->spelt[0]);
    words->count--;
}

struct name_words split_words(const char *name)
{
    struct name_words words = {0};
    char previous = ' ';
    enum boundary boundary = BOUNDARY_GAP;
    for (; *name; name++) {
        char character = (char)(is_micro(name) ? 'u' : *name);
        if (is_letter(character) || is_digit(character) || character == '%' || character == '/') {
            if (!words.count ||
                !continues_word(words.items[words.count - 1], previous, character)) {
                join_unit_to_prefix(&words);
                if (words.count == MAX_WORDS)
                    return words;
                words.boundaries[words.count++] = boundary;
            }
            boundary = BOUNDARY_NONE;
            append(words.items[words.count - 1], sizeof words.items[0], to_lower(character));
            append(words.spelt[words.count - 1], sizeof words.spelt[0], character);
            append(words.joined, sizeof words.joined, to_lower(character));
            words.has_small_letters |= is_lower(character);
        } else if (boundary != BOUNDARY_BRACKET) {
            boundary = strchr("()[]{}", character) ? BOUNDARY_BRACKET : BOUNDARY_GAP;
        }
        previous = character;
    }
    join_unit_to_prefix(&words);
    return words;
}

bool word_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool words_have(const struct name_words *words, const char *list)
{
    for (size_t i = 0; i < words->count; i++)
        if (word_in(words->items[i], list))
            return true;
    return false;
}

bool words_have_phrase(const struct name_words *words, const char *list)
{
    char spaced[sizeof words->items + 1] = "";
    char *end = spaced;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(stpcpy(end, words->items[i]), " ");
    return word_in(list, spaced);
}
