#include "tools/jpwr/files.h"

#include "formats/recording/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE_OPENING "%q{"

static const char *const table_names[TABLE_COUNT] = {"power", "energy", "energy_from_counter"};

static void add_variable(struct text *out, const char *begin, const char *end)
{
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)(end - begin), begin);
    const char *value = getenv(name);
    if (!value)
        complain("%s is not set, so the files' names have 'None' in its place", name);
    text_add(out, value ? value : "None");
}

static void add_expanded(struct text *out, const char *rest)
{
    for (const char *opening; (opening = strstr(rest, VARIABLE_OPENING)) && strchr(opening, '}');) {
        const char *closing = strchr(opening, '}');
        text_add_bytes(out, rest, (size_t)(opening - rest));
        add_variable(out, opening + strlen(VARIABLE_OPENING), closing);
        rest = closing + 1;
    }
    text_add(out, rest);
}

static void add_ending(struct text *out, const struct jpwr_options *options, const char *host)
{
    if (options->suffix) {
        add_expanded(out, options->suffix);
        text_add_char(out, '.');
    }
    if (options->use_mpi && !options->suffix)
        text_printf(out, "%d", options->ranks.own);
    else
        text_printf(out, "%s.%d", host, (int)getpid());
    text_add(out, options->as_csv ? ".csv" : ".h5");
}

bool jpwr_files_open(struct jpwr_files *files, const struct jpwr_options *options,
                     const struct jpwr_tables *tables, const char *host, struct error *error)
{
    const char *folder = files->folder = options->folder;
    if (!folder)
        return true;
    struct text ending = {0};
    add_ending(&ending, options, host);
    bool opened = recorder_prepare_folder(folder, &(uint64_t){0}, error);
    size_t count = tables->counter_columns > 0 ? TABLE_COUNT : TABLE_COUNTER;
    for (size_t i = 0; opened && i < count; i++) {
        struct text path = {0};
        text_printf(&path, "%s%s%s.%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                    table_names[i], text_string(&ending));
        opened = path.failed || ending.failed
                     ? fail_out_of_memory(error)
                     : output_file_open(&files->items[i], text_string(&path), NO_RANK, error);
        text_free(&path);
    }
    text_free(&ending);
    return opened;
}

static void write_table(struct output_file *file, const struct frame *frame, frame_renderer *render)
{
    struct text bytes = {0};
    render(frame, &bytes);
    if (bytes.failed) {
        complain("there was not enough memory to write %s", file->path);
        output_file_abandon(file);
    }
    output_file_replace(file, &bytes);
}

void jpwr_files_write(struct jpwr_files *files, const struct jpwr_tables *tables,
                      frame_renderer *render, struct text *log)
{
    if (files->folder)
        text_printf(log, "Writing measurements to %s\n", files->folder);
    for (size_t i = 0; i < TABLE_COUNT && files->items[i].path; i++) {
        text_printf(log, "Writing %s df to %s\n", table_names[i], files->items[i].path);
        write_table(&files->items[i], &tables->frames[i], render);
    }
}

void jpwr_files_abandon(struct jpwr_files *files)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        output_file_abandon(&files->items[i]);
}
