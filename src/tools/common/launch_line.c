#include "tools/common/launch_line.h"

#include "base/array.h"
#include "base/ascii.h"
#include "render/phrases.h"
#include "tools/common/node_list.h"
#include "tools/common/program.h"

#include <stdlib.h>
#include <string.h>

enum launcher_kind {
    NO_LAUNCHER,
    SRUN,     /* always runs on its allocation's nodes */
    MPIRUN,   /* runs on the hosts that it is given, or else on those of an allocation */
    TORCHRUN, /* is itself started on each node */
};

/* Each list is of whole words, with a space at both ends. */
static const char mpi_launchers[] =
    " mpirun mpiexec orterun prterun ibrun aprun jsrun horovodrun deepspeed ";
static const char node_count_options[] = " -N --nodes --nnodes --num_nodes ";
static const char host_options[] = " -H -host --host -hosts --hosts ";
/* A site's default host file is not read. */
static const char host_file_options[] = " -f -hostfile --hostfile -machinefile --machinefile ";
/* Those whose value is a word of its own that could pass for a program. */
static const char options_of_one_word[] =
    " -A --account -C --constraint -D --chdir -J --job-name -e --error -i --input -m --distribution"
    " -o --output -p --partition -w --nodelist -x --exclude --qos --mpi --cpu-bind --gpu-bind"
    " --export --hint -bind-to --bind-to -map-by --map-by --rank-by -iface -wdir --wdir -launcher ";
static const char options_of_two_words[] = " -mca --mca -genv -env ";

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list; (at = strchr(at, ' ')) && at[1]; at++)
        if (strncmp(at + 1, word, length) == 0 && at[1 + length] == ' ')
            return true;
    return false;
}

static bool is_one_of(const char *list, const char *word)
{
    return is_listed(list, word, strlen(word));
}

/* Debian has "mpirun.mpich" and "mpirun.openmpi", and MPICH "mpiexec.hydra". */
static enum launcher_kind kind_of(const char *program)
{
    const char *name = basename(program);
    if (strcmp(name, "srun") == 0)
        return SRUN;
    if (strcmp(name, "torchrun") == 0)
        return TORCHRUN;
    size_t length = strcspn(name, ".");
    bool has_known_ending = !name[length] || is_one_of(" mpich openmpi hydra ", name + length + 1);
    return has_known_ending && is_listed(mpi_launchers, name, length) ? MPIRUN : NO_LAUNCHER;
}

bool is_launcher(const char *program)
{
    return kind_of(program) != NO_LAUNCHER;
}

static size_t words_taken_by(const char *option)
{
    if (is_one_of(options_of_two_words, option))
        return 2;
    return is_one_of(options_of_one_word, option) || is_one_of(host_options, option) ||
           is_one_of(host_file_options, option);
}

/* Where the launcher's own words end. No list of options is whole, so one that runs comes first. */
static size_t find_program(char *const *words)
{
    size_t first_guess = 0;
    size_t i = 1;
    for (size_t to_skip = 0; words[i]; i++) {
        int status;
        if (to_skip > 0 || words[i][0] == '-') {
            to_skip = to_skip > 0 ? to_skip - 1 : words_taken_by(words[i]);
        } else if (!is_digit(words[i][0]) && !strpbrk(words[i], "=:,")) {
            if (program_check(words[i], &status, &(struct error){""}))
                return i;
            first_guess = first_guess ? first_guess : i;
        }
    }
    return first_guess ? first_guess : i;
}

/* Of "-N 4", "-N4" or "--nodes=4". NULL if none of the options is among the first `count` words. */
static const char *option_value(char *const *words, size_t count, const char *options)
{
    for (size_t i = 1; i < count; i++) {
        size_t length = strcspn(words[i], "=");
        if (is_listed(options, words[i], length))
            return words[i][length] ? words[i] + length + 1 : words[i + 1];
        if (length > 2 && is_digit(words[i][2]) && is_listed(options, words[i], 2))
            return words[i] + 2;
    }
    return NULL;
}

/* "4", or a range such as "1-4" or "1:4". */
static bool asks_for_several(const char *count)
{
    return count && (strtol(count, NULL, 10) > 1 || strpbrk(count, "-:"));
}

static bool may_reach_other_nodes(char *const *words, size_t count)
{
    enum launcher_kind kind = kind_of(words[0]);
    const char *node_count = option_value(words, count, node_count_options);
    if (kind == TORCHRUN)
        return asks_for_several(node_count);
    if (kind == SRUN)
        return asks_for_several(node_count) || !is_sole_node_of_slurm_job();
    const char *hosts = option_value(words, count, host_options);
    const char *host_file = option_value(words, count, host_file_options);
    if (hosts || host_file)
        return hosts ? names_other_node(hosts) : file_names_other_node(host_file);
    return allocation_has_other_nodes();
}

static void add_corrected_line(struct text *note, char *const *words, size_t program_index,
                               const char *folder)
{
    size_t i = 0;
    for (; i < program_index; i++)
        add_command_word(note, words[i]);
    text_add(note, " joules run -o");
    add_command_word(note, folder);
    text_add(note, " --");
    for (; words[i]; i++)
        add_command_word(note, words[i]);
}

bool explain_other_nodes(char *const *words, const char *folder, struct text *note)
{
    size_t program_index = find_program(words);
    if (!may_reach_other_nodes(words, program_index))
        return false;
    folder = folder ? folder : "DIR";
    text_printf(note, "%s may run work on other nodes, and only this one was measured. ",
                basename(words[0]));
    if (words[program_index] && strcmp(basename(words[program_index]), "joules") == 0) {
        text_add(note, "Its ranks have a joules of their own, so 'joules report' on their folder "
                       "gives the total.");
        return true;
    }
    bool on_each_node = kind_of(words[0]) == TORCHRUN;
    text_add(note, on_each_node ? "Run this on each node:" : "Put joules after the launcher:");
    add_corrected_line(note, words, on_each_node ? 0 : program_index, folder);
    text_add(note, " ; then: joules report");
    add_command_word(note, folder);
    return true;
}
