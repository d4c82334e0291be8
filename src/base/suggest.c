#include "base/suggest.h"

#include <stdbool.h>
#include <string.h>

#define MAX_LENGTH 32

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_LENGTH);
    size_t b_length = strnlen(b, MAX_LENGTH);
    size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            cost[i][j] = i + j;
            if (i > 0 && j > 0)
                cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                     cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->typed);
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool abbreviates = length >= 2 && strncmp(suggestion->typed, candidate, length) == 0;
    if (!abbreviates && distance > 1 + length / 6)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
