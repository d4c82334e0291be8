/* Prints the channels, windows and notes of a recording or a log: report PATH */
#include <joules.h>
#include <stdio.h>

static void print_window(const joules_result *result, size_t window)
{
    printf("%s: %.0f windows, %.1f J\n", joules_result_window_text(result, window, "name"),
           joules_result_window_number(result, window, "count"),
           joules_result_window_number(result, window, "energy_j"));
    const char *unit;
    for (size_t i = 0; (unit = joules_result_window_unit(result, window, i)); i++) {
        char key[300];
        snprintf(key, sizeof key, "work.%s", unit);
        printf("  %g %s\n", joules_result_window_number(result, window, key), unit);
    }
}

int main(int argc, char **argv)
{
    joules_result *result;
    if (argc != 2 || joules_result_load(argv[1], NULL, &result) != JOULES_OK) {
        fprintf(stderr, "%s\n", argc != 2 ? "usage: report PATH" : joules_error_message());
        return 1;
    }
    printf("%.1f +/- %.1f J\n", joules_result_energy_j(result),
           joules_result_uncertainty_j(result));
    for (size_t i = 0; i < joules_result_channel_count(result); i++)
        printf("%s: %.0f W\n", joules_result_channel_text(result, i, "id"),
               joules_result_channel_number(result, i, "mean_power_w"));
    for (size_t i = 0; i < joules_result_window_count(result); i++)
        print_window(result, i);
    for (size_t i = 0; i < joules_result_note_count(result); i++)
        printf("%s: %s\n", joules_result_note_code(result, i), joules_result_note_text(result, i));
    joules_result_free(result);
    return 0;
}
