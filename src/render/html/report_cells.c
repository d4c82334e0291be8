#include "render/html/report_cells.h"

#include "render/html/document.h"
#include "render/phrases.h"

#include <math.h>

struct text *next_remark(struct text *remarks)
{
    text_add(remarks, remarks->length > 0 ? "; " : "");
    return remarks;
}

struct label mean_label(const struct figures *figures, enum quantity quantity)
{
    double mean = figures->means[quantity];
    return isnan(mean) ? (struct label){""} : quantity_label(quantity, mean);
}

void add_method_legend(const struct window_tree *tree, struct text *out)
{
    for (enum window_method method = WINDOW_FIT; method <= WINDOW_UNRESOLVED; method++)
        if (window_tree_has_method(tree, method))
            html_element(out, "p", "remark", window_method_meaning(method));
}

void add_left_out(struct text *out, size_t count, const char *plural)
{
    if (count > 0)
        text_printf(
            out,
            "<p class=\"remark\">Left out: %s more %s, with less energy. --json has them all.</p>",
            number_label((double)count).text, plural);
}
