/* From bytes to lines, and from lines to cells. */
#include "base/array.h"
#include "base/text.h"
#include "formats/logs/text/cell_scanner.h"
#include "unit/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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
    assert_true(scanner_open(&scanner, fd, "file", NULL, &error));
    for (lines_commit(&scanner.lines); scanner_next(&scanner);) {
        for (size_t i = 0; i < scanner.count; i++)
            text_printf(&seen, "%s%s", i ? "|" : "", scanner.cells[i]);
        text_add(&seen, scanner.lines.ended ? "\n" : "");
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

static void text_is_decoded_across_reads(void **state)
{
    (void)state;
    assert_cells("\xff\xfe\xe9\0,\0\x3d\xd8\x0b\xdd\r\0\n\0", "\xc3\xa9|\xf0\x9f\x94\x8b\n");
    assert_cells("\xfe\xff\0a\0;\0\x31\0\n", "a|1\n");
    assert_cells("\xff\xfe\0\0\x61\0\0\0,\0\0\0\x0b\xf5\x01\0", "a|\xf0\x9f\x94\x8b");
}

static void a_bad_sequence_spoils_one_character(void **state)
{
    (void)state;
    assert_cells("\xff\xfe\x3d\xd8,\0\x31\0\n\0", "\xef\xbf\xbd|1\n");
    assert_cells("\xff\xfe\x0b\xdd,\0\x31\0\n\0", "\xef\xbf\xbd|1\n");
    assert_cells("\0\0\xfe\xff\xff\0\0\0\0\0\0,\0\0\0\x31", "\xef\xbf\xbd|1");
}

static void a_last_character_that_is_cut_short_is_dropped(void **state)
{
    (void)state;
    assert_cells("\xff\xfe\x61\0,\0\x31\0\n\0\x62", "a|1\n");
    assert_cells("\xff\xfe\x61\0,\0\x31\0\n\0\x3d\xd8\x0b", "a|1\n");
}

static void utf16_with_no_mark_is_refused(void **state)
{
    (void)state;
    struct scanner scanner;
    struct error error;
    int fd = open_trickle("a\0,\0\x31\0\n\0", 8);
    assert_false(scanner_open(&scanner, fd, "file", NULL, &error));
    assert_non_null(strstr(error.message, "no byte order mark"));
    scanner_close(&scanner);
    close(fd);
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

/* The cells of a text with commas, as in check_cells(), and then how many of a row's are filled. */
static struct text cells_of(const struct text *file)
{
    struct scanner scanner;
    struct error error;
    struct text seen = {0};
    int fd = memfd_create("file", 0);
    assert_int_equal(pwrite(fd, text_string(file), file->length, 0), file->length);
    assert_true(scanner_open(&scanner, fd, "file", NULL, &error));
    scanner.separator = ',';
    for (lines_commit(&scanner.lines); scanner_next(&scanner);) {
        for (size_t i = 0; i < scanner.count; i++)
            text_printf(&seen, "%s|", scanner.cells[i]);
        text_printf(&seen, "%zu\n", scanner.filled);
    }
    scanner_close(&scanner);
    close(fd);
    return seen;
}

/* Two spaces before its first cell send a whole row the long way. */
static void the_short_cut_for_plain_cells_agrees_with_the_long_way(void **state)
{
    (void)state;
    static const char *const pieces[] = {"1", "46.19", "W",  ",", ",", ", ",       ", ",
                                         " ", "\t",    "\"", "=", "-", "\xc2\xa0", "\x7f"};
    unsigned seed = 1;
    struct text plain = {0};
    struct text padded = {0};
    for (int row = 0; row < 20000; row++) {
        text_add(&plain, "\n");
        text_add(&padded, "\n  ");
        for (int left = rand_r(&seed) % 12; left >= 0; left--) {
            const char *piece = pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)];
            text_add(&plain, piece);
            text_add(&padded, piece);
        }
    }
    struct text quick = cells_of(&plain);
    struct text slow = cells_of(&padded);
    assert_true(slow.length > 20000);
    assert_string_equal(text_string(&quick), text_string(&slow));
    text_free(&plain);
    text_free(&padded);
    text_free(&quick);
    text_free(&slow);
}

static void names_are_cut_between_characters(void **state)
{
    (void)state;
    char label[5];
    COPY_UTF8(label, "ab\xc3\xa9");
    assert_string_equal(label, "ab\xc3\xa9");
    COPY_UTF8(label, "abc\xc3\xa9");
    assert_string_equal(label, "abc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_line_end_ends_one_line),
        cmocka_unit_test(text_is_decoded_across_reads),
        cmocka_unit_test(a_bad_sequence_spoils_one_character),
        cmocka_unit_test(a_last_character_that_is_cut_short_is_dropped),
        cmocka_unit_test(utf16_with_no_mark_is_refused),
        cmocka_unit_test(byte_order_marks_go_from_joined_files_too),
        cmocka_unit_test(quotes_and_padding_are_removed),
        cmocka_unit_test(the_separator_is_not_a_decimal_comma),
        cmocka_unit_test(among_spaces_a_unit_stays_with_its_number),
        cmocka_unit_test(the_short_cut_for_plain_cells_agrees_with_the_long_way),
        cmocka_unit_test(names_are_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
