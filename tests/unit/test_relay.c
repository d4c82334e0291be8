/* Marks on their way from a thread's buffer, over the relay, to a run. */
#include "unit/check.h"
#include "unit/event_list.h"
#include "unit/nvidia_machine.h"

#include "monitor/ipc/job.h"
#include "monitor/ipc/relay.h"
#include "monitor/ipc/relay_client.h"
#include "monitor/ipc/relay_server.h"
#include "monitor/windows/windows.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER "joules-recording 1\norigin host=a\nchannel 0 uid=GPU-b kind=gpu quantities=1\n"
#define CLIENTS 6
#define WINDOWS_PER_CLIENT 3000

/* A run with two GPUs, of which its clients have the second. */
static struct channel channels[] = {{.uid = "GPU-a", .quantities = BIT(POWER_W)},
                                    {.uid = "GPU-b", .quantities = BIT(POWER_W)}};
static const struct channel_table table = {.channels = {channels, 2, 2}, .all = {{3}}};
static uint64_t run_id;
static struct relay_server *server;
static struct text heard;

static int open_server(void **state)
{
    (void)state;
    run_id = random_id();
    server = relay_server_open(run_id, &table, event_list_sink(&heard));
    return !server;
}

static int close_server(void **state)
{
    (void)state;
    relay_server_close(server);
    text_free(&heard);
    return 0;
}

static int connect_and_send(const char *lines)
{
    struct sockaddr_un address;
    socklen_t length = relay_address(run_id, RELAY_BY_NAME, &address);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, length), 0);
    assert_int_equal(write(fd, lines, strlen(lines)), strlen(lines));
    return fd;
}

static void expect_heard(const char *sent, const char *expected)
{
    close(connect_and_send(sent));
    relay_server_serve(server);
    assert_string_equal(text_string(&heard), expected);
}

static void a_client_sends_the_format_that_every_run_reads(void **state)
{
    (void)state;
    uint64_t earlier_run_id = random_id();
    struct sockaddr_un address;
    socklen_t length = relay_address(earlier_run_id, RELAY_BY_NAME, &address);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, length), 0);
    assert_int_equal(listen(listener, 1), 0);
    struct relay_client *client = relay_connect(earlier_run_id);
    emit_origin(relay_sink(client), &(struct origin){0});
    emit_sample(relay_sink(client), 0, &(struct sample){.present = BIT(POWER_W)});
    emit_stop(relay_sink(client), 400, (struct outcome){0});
    assert_true(relay_send(client, 0));
    relay_close(client);
    int fd = accept(listener, NULL, NULL);
    char lines[100] = "";
    assert_true(read(fd, lines, sizeof lines - 1) > 0);
    assert_string_equal(lines, "joules-recording 1\norigin rank=0 ranks=0\nstop 400 0 0\n");
    close(fd);
    close(listener);
}

static void a_window_keeps_its_thread_parent_tags_and_times(void **state)
{
    (void)state;
    struct thread_buffers buffers = {.stopped = false};
    struct window window;
    const struct channel_set first = channel_set_first(1);
    assert_true(window_begin(&window, &buffers,
                             &(struct window_start){"step", &first, "an epoch", 7, 100}));
    assert_true(window_set_tag(&window, (struct tag){"id", "16"}));
    assert_true(window_set_tag(&window, (struct tag){"a=b", "c d=%\n"}));
    assert_true(window_set_tag(&window, (struct tag){"id", "17"}));
    assert_true(window_add_work(&window, "tokens", 5) && window_end(&window, 250));
    assert_true(
        window_begin(&window, &buffers, &(struct window_start){"plain", &first, .time_ns = 300}));
    assert_true(window_end(&window, 299));

    struct relay_client *client = relay_connect(run_id);
    emit_origin(relay_sink(client), &(struct origin){0});
    emit_channel(relay_sink(client), 0, &channels[1]);
    thread_buffers_drain(&buffers, relay_sink(client));
    emit_stop(relay_sink(client), 400, (struct outcome){0});
    assert_true(relay_send(client, 0));
    relay_close(client);
    thread_buffers_free(&buffers);
    relay_server_serve(server);
    assert_string_equal(text_string(&heard),
                        "begin step 0x2 100 thread=7 parent=an epoch\n"
                        "end step 0x2 100-250 tokens=5 thread=7 parent=an epoch id:17 a=b:c d=%\n\n"
                        "begin plain 0x2 300\n"
                        "end plain 0x2 300-300\n");
}

static void a_window_takes_eight_tags(void **state)
{
    (void)state;
    struct thread_buffers buffers = {.stopped = false};
    struct window window;
    assert_true(
        window_begin(&window, &buffers, &(struct window_start){"step", .channels = &table.all}));
    for (char key[] = "a"; key[0] <= 'i'; key[0]++)
        assert_int_equal(window_set_tag(&window, (struct tag){key, ""}), key[0] < 'i');
    assert_true(window_set_tag(&window, (struct tag){"a", "again"}) && window_end(&window, 0));
    thread_buffers_free(&buffers);
}

static void what_a_later_release_sends_is_skipped(void **state)
{
    (void)state;
    expect_heard(HEADER "channel 1 uid=fpga-0 kind=fpga quantities=65535 colour=red\n"
                        "stream_priority 3 high\n"
                        "detail thread=7 stream=2\n"
                        "begin step 3 100 depth=2\n"
                        "end step 3 100 50 tokens=5\n"
                        "stop 200 0 0\n",
                 "begin step 0x2 100 thread=7\nend step 0x2 100-150 tokens=5\n");
}

static void a_line_that_cannot_be_read_is_noted(void **state)
{
    (void)state;
    expect_heard(HEADER "detail thread=7\nend step 1 100\nend step 1 200 50\nstop 300 0 0\n",
                 "note windows_lost\nend step 0x2 200-250\n");
}

static void a_stream_that_cannot_be_read_from_its_start_is_noted(void **state)
{
    (void)state;
    expect_heard("end step 1 200 50\n", "note windows_lost\n");
}

static void a_line_that_is_cut_off_is_noted_even_after_a_stop(void **state)
{
    (void)state;
    expect_heard(HEADER "stop 0 0 0\nend step 1 200", "note windows_lost\n");
}

static void an_unknown_request_ends_no_window(void **state)
{
    (void)state;
    int fd =
        connect_and_send("mark begin a 100\nmark pause a 150\nmark end a 200\nmark end a 300\n");
    relay_server_serve(server);
    char answers[5] = "";
    assert_int_equal(read(fd, answers, 4), 4);
    close(fd);
    assert_string_equal(answers, "y?yn");
    assert_string_equal(text_string(&heard), "begin a 0x3 100\nend a 0x3 100-200\n");
}

static void a_client_that_breaks_off_has_its_windows_ended(void **state)
{
    (void)state;
    close(connect_and_send(HEADER "begin step 1 100\nend step 1 1"));
    relay_server_serve(server);
    const char *expected =
        "begin step 0x2 100\nnote windows_lost\nnote window_unended\nend step 0x2 100-";
    assert_memory_equal(text_string(&heard), expected, strlen(expected));
}

/* Returns the monitor if every call succeeded. */
static void *open_and_mark(void *unused)
{
    (void)unused;
    struct monitor *monitor = monitor_open(&(struct monitor_options){0}, &(struct error){""});
    if (!monitor)
        return NULL;
    monitor_start(monitor);
    bool marked = true;
    for (int i = 0; marked && i < WINDOWS_PER_CLIENT; i++) {
        struct window window;
        marked = monitor_begin_window(monitor, &window, (struct window_start){.name = "step"}) &&
                 window_add_work(&window, "tokens", 2) &&
                 window_set_tag(&window, (struct tag){"id", "1"});
        monitor_end_window(monitor, &window, 0);
    }
    monitor_stop(monitor, (struct outcome){0}, SETTLE_NEVER);
    return marked ? monitor : NULL;
}

/* Each monitor maps the run's segment and has a socket of its own, as another process would. */
static void a_run_counts_every_window_of_its_monitors(void **state)
{
    (void)state;
    open_nvidia_machine("gpu H100 load_w 0:100");
    struct monitor *run =
        monitor_open(&(struct monitor_options){.hosts_command = true}, &(struct error){""});
    assert_non_null(run);
    monitor_start(run);
    setenv(RUN_VARIABLE, strchr(monitor_environment(run)[0], '=') + 1, 1);
    pthread_t threads[CLIENTS];
    void *monitors[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_and_mark, NULL), 0);
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(threads[i], &monitors[i]);
    for (int i = 0; i < CLIENTS; i++) {
        assert_non_null(monitors[i]);
        monitor_close(monitors[i]);
    }
    unsetenv(RUN_VARIABLE);
    monitor_stop(run, (struct outcome){0}, SETTLE_ALWAYS);
    struct summary summary;
    assert_true(monitor_summarise(run, &summary));
    monitor_close(run);
    assert_int_equal(summary.windows.count, 1);
    assert_int_equal(summary.windows.items[0].count, CLIENTS * WINDOWS_PER_CLIENT);
    assert_near(summary.windows.items[0].work.items[0].amount, 2 * CLIENTS * WINDOWS_PER_CLIENT, 0);
    assert_false(notes_have(&summary.notes, NOTE_WINDOWS_LOST));
    summary_free(&summary);
}

#define SERVER_TEST(test) cmocka_unit_test_setup_teardown(test, open_server, close_server)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_sends_the_format_that_every_run_reads),
        SERVER_TEST(a_window_keeps_its_thread_parent_tags_and_times),
        cmocka_unit_test(a_window_takes_eight_tags),
        SERVER_TEST(what_a_later_release_sends_is_skipped),
        SERVER_TEST(a_line_that_cannot_be_read_is_noted),
        SERVER_TEST(a_stream_that_cannot_be_read_from_its_start_is_noted),
        SERVER_TEST(a_line_that_is_cut_off_is_noted_even_after_a_stop),
        SERVER_TEST(an_unknown_request_ends_no_window),
        SERVER_TEST(a_client_that_breaks_off_has_its_windows_ended),
        TREE_TEST(a_run_counts_every_window_of_its_monitors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
