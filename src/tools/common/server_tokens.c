#include "tools/common/server_tokens.h"

const struct option_spec server_options[] = {
    {"tokens-from", "URL",
     "Count the tokens of a vLLM, SGLang, TGI or llama.cpp server from its /metrics at URL, in a "
     "window named 'serving'.",
     .offset = offsetof(struct server_tokens, url)},
    {0},
};

bool server_tokens_check(const struct server_tokens *tokens, struct error *error)
{
    return !tokens->url || fail(error, "--tokens-from is not built yet");
}

void server_tokens_prepare(struct server_tokens *tokens)
{
    (void)tokens;
}

void server_tokens_begin(struct server_tokens *tokens, struct monitor *monitor)
{
    (void)tokens, (void)monitor;
}

void server_tokens_end(struct server_tokens *tokens, struct monitor *monitor)
{
    (void)tokens, (void)monitor;
}
