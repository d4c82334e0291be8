#include "control/setting.h"

#include "base/number.h"

#include <math.h>

struct setting empty_setting(void)
{
    return (struct setting){.power_limit_w = NAN};
}

bool setting_is_empty(struct setting setting)
{
    return isnan(setting.power_limit_w);
}

struct label setting_label(struct setting setting)
{
    if (isnan(setting.power_limit_w))
        return (struct label){""};
    return label_printf("%.10g W", setting.power_limit_w);
}

void setting_add_word(struct text *out, struct setting setting)
{
    if (!isnan(setting.power_limit_w))
        text_printf(out, "%.17g", setting.power_limit_w);
}

bool setting_parse_word(const char *word, struct setting *setting)
{
    *setting = empty_setting();
    return !*word || parse_decimal(word, &setting->power_limit_w);
}
