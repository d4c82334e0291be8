/* The tree of window names on a run's page. tests/cli/test_html.py tests the rest. */
#include "render/html/report.h"
#include "unit/check.h"
#include "unit/made_summary.h"

#include <math.h>
#include <string.h>

static struct summary summary;
static struct text out;

static int set_up(void **state)
{
    (void)state;
    make_summary(&summary);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    summary_free(&summary);
    text_free(&out);
    return 0;
}

static const char *page(void)
{
    text_free(&out);
    render_html(&summary, &out);
    assert_false(out.failed);
    return text_string(&out);
}

static void a_bar_is_a_share_with_its_whisker(void **state)
{
    (void)state;
    make_phases(&summary);
    const char *html = page();
    assert_once(html, "<li class=\"fit\" data-pick=\"forward\" style=\"--depth:1\">"
                      "<span class=\"name\">forward</span><span class=\"track\">"
                      "<span class=\"bar\" style=\"width:26.67%\"></span>"
                      "<span class=\"whisker\" style=\"left:25.33%;right:72.00%\"></span></span>"
                      "<span class=\"share\">27%</span><span class=\"energy\">800 ± 40 J</span>"
                      "<span class=\"marks\">fit</span></li>\n"
                      "<li class=\"unresolved\" data-pick=\"attention\" style=\"--depth:2\">");
    assert_once(html, "<span class=\"marks warning\">unresolved</span>");
    assert_once(html, "<li class=\"outside\" style=\"--depth:0\"><span class=\"name\">(no window)");
}

static void the_table_has_the_same_tree(void **state)
{
    (void)state;
    make_phases(&summary);
    const char *table = strstr(page(), "<section id=\"windows\">");
    static const char *const in_order[] = {
        "<tr data-pick=\"step\">",
        ">87%<",
        "52,000 tokens: 0.0500 ± 0.0008 J each",
        "<tr style=\"--depth:1\" data-pick=\"forward\">",
        "<td>fit<",
        "<tr class=\"warning\" style=\"--depth:2\" data-pick=\"attention\">",
        "<td>unresolved<",
        "<tr style=\"--depth:1\" data-pick=\"backward\">",
        "<tr data-pick=\"load\">",
        "<tr class=\"faint\"><td>(no window)<td data-n><td data-n=\"1.5\">",
        "unresolved: it has",
    };
    assert_non_null(table);
    for (size_t i = 0; table && i < COUNT_OF(in_order); i++) {
        table = strstr(table, in_order[i]);
        if (!table)
            fail_msg("%s is missing, or out of order", in_order[i]);
    }
}

static void bars_stay_on_their_track_and_the_unknown_has_none(void **state)
{
    (void)state;
    make_window(&summary, "wide", NULL, 3100)->total.uncertainty_j = 9000;
    make_window(&summary, "lost", NULL, NAN);
    const char *html = page();
    assert_once(html, "style=\"width:100.00%\"");
    assert_once(html, "style=\"left:0.00%;right:0.00%\"");
    assert_once(html, "lost</span><span class=\"track\"></span><span class=\"share\"></span>"
                      "<span class=\"energy\">unknown</span>");

    summary.total.energy_j = NAN;
    assert_count(page(), "<section id=\"shares\">", 0);
}

static void a_name_stays_text(void **state)
{
    (void)state;
    make_window(&summary, "\"><b>", NULL, 100);
    const char *html = page();
    assert_count(html, "<b>", 0);
    assert_count(html, "&quot;&gt;&lt;b&gt;", 4);
}

static void a_deep_chain_keeps_to_the_limits(void **state)
{
    (void)state;
    make_chain(&summary, 100000);
    const char *html = page();
    assert_count(html, "<li ", 20);
    assert_once(html, "Left out: 99,980 more window names");
    assert_once(html, "<tr style=\"--depth:299\" data-pick=\"w299\">");
    assert_once(html, "Left out: 99,700 more window names");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_bar_is_a_share_with_its_whisker),
        TEST(the_table_has_the_same_tree),
        TEST(bars_stay_on_their_track_and_the_unknown_has_none),
        TEST(a_name_stays_text),
        TEST(a_deep_chain_keeps_to_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
