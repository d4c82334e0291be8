/* From bytes to lines, and from lines to cells. */
#include "base/text.h"
#include "formats/logs/scanner.h"
#include "unit/check.h"

#include <sys/socket.h>
#include <unistd.h>

/* A descriptor that gives one byte to each read, as the slowest pipe would. */
static int open_trickle(const char *bytes, size_t length)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
    for (size_t i = 0; i < length; i++)
        assert_int_equal(write(ends[1], bytes + i, 1), 1);
    close(ends[1]);
    return ends[0];
}

/* `expected` has | between cells, and a line feed after each row that ended. */
#define assert_cells(bytes, expected) check_cells((bytes), sizeof(bytes) - 1, (expected))

static void check_cells(const char *bytes, size_t length, const char *expected)
{
    struct scanner scanner;
    struct error error;
    struct text seen = {0};
    int fd = open_trickle(bytes, length);
    assert_true(scanner_open(&scanner, fd, "file", &error));
    for (lines_commit(&scanner.lines); scanner_next(&scanner);) {
        for (size_t i = 0; i < scanner.count; i++)
            text_printf(&seen, "%s%s", i ? "|" : "", scanner.cells[i]);
        text_add(&seen, scanner.ended ? "\n" : "");
    }
    assert_string_equal(text_string(&seen), expected);
    text_free(&seen);
    scanner_close(&scanner);
    close(fd);
}

static void any_line_end_ends_one_line(void **state)
{
    (void)state;
    assert_cells("a,1\r\nb,2\rc,3\n\n \nd,4", "a|1\nb|2\nc|3\nd|4");
}

static void utf16_is_decoded_across_reads(void **state)
{
    (void)state;
    assert_cells("\xff\xfe\xe9\0,\0\x3d\xd8\x0b\xdd\r\0\n\0", "\xc3\xa9|\xf0\x9f\x94\x8b\n");
    assert_cells("\xfe\xff\0a\0;\0\x31\0\n", "a|1\n");
    assert_cells("a\0,\0\x31\0\n\0", "a|1\n");
}

static void byte_order_marks_go_from_joined_files_too(void **state)
{
    (void)state;
    assert_cells("\xef\xbb\xbfx,1\n\xef\xbb\xbfy,2\n", "x|1\ny|2\n");
}

static void quotes_and_padding_are_removed(void **state)
{
    (void)state;
    assert_cells(" \"a, \"\"b\"\"\" , 1 ,=\"2\",\"\"\n", "a, \"b\"|1|2|\n");
}

static void the_separator_is_not_a_decimal_comma(void **state)
{
    (void)state;
    assert_cells("t;p\n1,5;2,5\n", "t|p\n1,5|2,5\n");
    assert_cells("t\tp\n1,5\t2,5\n", "t|p\n1,5|2,5\n");
    assert_cells("t,note\n1,a;b\n", "t|note\n1|a;b\n");
}

static void among_spaces_a_unit_stays_with_its_number(void **state)
{
    (void)state;
    assert_cells("# t  power [W]\n  1  46.19 W\n", "t|power [W]\n1|46.19 W\n");
}

static void labels_are_always_whole_utf8(void **state)
{
    (void)state;
    char label[5];
    COPY_LABEL(label, "\xe9t");
    assert_string_equal(label, "\xc3\xa9t");
    COPY_LABEL(label, "abc\xc3\xa9");
    assert_string_equal(label, "abc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_line_end_ends_one_line),
        cmocka_unit_test(utf16_is_decoded_across_reads),
        cmocka_unit_test(byte_order_marks_go_from_joined_files_too),
        cmocka_unit_test(quotes_and_padding_are_removed),
        cmocka_unit_test(the_separator_is_not_a_decimal_comma),
        cmocka_unit_test(among_spaces_a_unit_stays_with_its_number),
        cmocka_unit_test(labels_are_always_whole_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
