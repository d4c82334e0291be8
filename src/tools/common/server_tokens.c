#include "tools/common/server_tokens.h"

#include "sensors/subprocess.h"
#include "tools/common/sibling.h"
#include "tools/tokens/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WINDOW_NAME "serving"
/* Judgements. The check is the first to load libcurl, perhaps from a slow file system. */
#define CHECK_PATIENCE_S 30
#define REPLY_PATIENCE_S (SERVER_PATIENCE_S + 2)

static const char *const units[SERVER_UNIT_COUNT] = {"output_tokens", "prompt_tokens", "requests"};

const struct option_spec server_options[] = {
    {"tokens-from", "URL",
     "Count the tokens of a vLLM, SGLang, TGI or llama.cpp server from its /metrics at URL, in a "
     "window named 'serving'.",
     .offset = offsetof(struct server_tokens, url)},
    {0},
};

static bool find_program_beside(char path[static PATH_MAX], struct error *error)
{
    return find_sibling("tokens", path) ||
           fail(error, "--tokens-from needs the program joules-tokens beside joules; install "
                       "joules again, or copy both");
}

bool server_tokens_check(const struct server_tokens *tokens, struct error *error)
{
    char path[PATH_MAX];
    if (!tokens->url)
        return true;
    if (!find_program_beside(path, error))
        return false;
    struct subprocess_result result;
    const char *words[] = {path, TOKENS_CHECK_WORD, tokens->url, NULL};
    bool passed = subprocess_run("--tokens-from", words, NULL, CHECK_PATIENCE_S, &result);
    text_free(&result.output);
    return passed || fail(error, "%s", result.failure.message);
}

static bool start(struct server_tokens *tokens)
{
    char path[PATH_MAX];
    if (!find_program_beside(path, &tokens->failure))
        return false;
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, an ended child's id may go to another */
    int ends[2] = {-1, -1};
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0)
        tokens->pid = start_sibling(path, tokens->url, (int[]){ends[1], ends[1], nowhere});
    int cause = errno;
    close(nowhere);
    close(ends[1]);
    tokens->socket = ends[0];
    if (tokens->pid)
        return true;
    close(tokens->socket);
    return fail(&tokens->failure, "joules-tokens could not be started (%s). Check ulimit -a",
                strerror(cause));
}

static bool receive(struct server_tokens *tokens, void *message, size_t size)
{
    struct pollfd reply = {.fd = tokens->socket, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&reply, 1, (int)(REPLY_PATIENCE_S * 1000))) <= 0)
        return fail(&tokens->failure,
                    "joules-tokens gave no answer within %g s. If the server's name is slow to "
                    "look up, give its address",
                    REPLY_PATIENCE_S);
    return recv(tokens->socket, message, size, MSG_TRUNC) == (ssize_t)size ||
           fail(&tokens->failure, "joules-tokens ended early. Unless it was killed, install it "
                                  "again together with joules");
}

static void stop(struct server_tokens *tokens)
{
    if (!tokens->pid)
        return;
    kill(tokens->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(tokens->pid, NULL, 0));
    close(tokens->socket);
    tokens->pid = 0;
}

void server_tokens_prepare(struct server_tokens *tokens)
{
    char ready;
    if (tokens->url && start(tokens) && !receive(tokens, &ready, sizeof ready))
        stop(tokens);
}

void server_tokens_begin(struct server_tokens *tokens, struct monitor *monitor)
{
    struct mark mark = {MARK_BEGIN, WINDOW_NAME, .begin_ns = monitor_start_ns(monitor)};
    if (tokens->url)
        monitor_add_mark(monitor, mark);
}

static void end_window(struct server_tokens *tokens, struct monitor *monitor)
{
    struct mark mark = {MARK_END, WINDOW_NAME, .begin_ns = monitor_start_ns(monitor),
                        .end_ns = monitor_now_ns(monitor)};
    struct token_count count = {0};
    if (tokens->pid && shutdown(tokens->socket, SHUT_WR) == 0 &&
        receive(tokens, &count, sizeof count)) {
        for (int i = 0; i < SERVER_UNIT_COUNT; i++)
            if (!isnan(count.amounts[i]))
                work_add(&mark.work, units[i], count.amounts[i]);
        if (count.note[0])
            monitor_add_note(monitor, count.code, count.note);
    } else {
        struct error note;
        fail(&note, "The tokens are unknown: %s.", tokens->failure.message);
        monitor_add_note(monitor, NOTE_TOKENS_UNKNOWN, note.message);
    }
    monitor_add_mark(monitor, mark);
}

void server_tokens_end(struct server_tokens *tokens, struct monitor *monitor)
{
    /* A monitor has no start if the command never started. */
    if (tokens->url && monitor_start_ns(monitor))
        end_window(tokens, monitor);
    stop(tokens);
    *tokens = (struct server_tokens){.url = tokens->url};
}
