/* A name as lower-case words, so that "GPU0 Power (W)" and "gpu_0_powerW" are the same. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_WORDS 16

/* What stands between a word and the one before it. */
enum boundary {
    BOUNDARY_NONE,
    BOUNDARY_GAP,     /* spaces or punctuation */
    BOUNDARY_BRACKET, /* which the words of one unit never straddle */
};

struct name_words {
    size_t count;
    char items[MAX_WORDS][24]; /* letters, digits, "%" or "/" */
    char spelt[MAX_WORDS][4];  /* how each begins, in its own case: "mW" is not "MW" */
    char joined[96];           /* all of them with nothing between: "gpu0powerw" */
    enum boundary boundaries[MAX_WORDS];
    bool was_split[MAX_WORDS]; /* a unit whose prefix stood apart, and may have been no prefix */
    bool has_small_letters;
};

struct name_words split_words(const char *name);

/* In these, `list` is words with spaces between them. */
bool word_in(const char *word, const char *list);
bool words_have(const struct name_words *words, const char *list);
/* Whether it has all of them, one straight after another. */
bool words_have_phrase(const struct name_words *words, const char *list);
